// Scrolls to the element that asked for a URL. Returns its box and what it is, or null.
(root, url) => {
  const wanted = new URL(url);
  // The origin is not compared, as a docs site may name its own files by their published URLs.
  const isWanted = (text) => {
    const found = text && URL.parse(text, document.baseURI);
    return found && found.pathname + found.search === wanted.pathname + wanted.search;
  };
  const elementsIn = (node) =>
    [...node.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? [each, ...elementsIn(each.shadowRoot)] : each));
  const elements = elementsIn(root).filter((element) => !element.closest("head, script"));

  const STYLES = ["background-image", "mask-image", "list-style-image", "border-image-source", "content"];
  const styleWithUrl = (element) => {
    for (const pseudo of [null, "::before", "::after"]) {
      const style = getComputedStyle(element, pseudo);
      const urlsIn = (name) => [...style.getPropertyValue(name).matchAll(/url\("(.*?)"\)/g)];
      const name = STYLES.find((name) => urlsIn(name).some(([, text]) => isWanted(text)));
      if (name) return name;
    }
  };
  const hasUrl = (element) =>
    [element.currentSrc, ...["src", "poster", "data"].map((name) => element.getAttribute(name))].some(isWanted);

  const direct = elements.find(hasUrl);
  const element = direct ?? elements.find(styleWithUrl);
  if (!element) return null;
  const name = element.localName + (element.id ? `#${element.id}` : [...element.classList].map((one) => `.${one}`).join(""));

  let shown = element;
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  while (!shown.checkVisibility() && shown.parentElement) shown = shown.parentElement;
  shown.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const { left, top, right, bottom } = shown.getBoundingClientRect();
  return { box: [left, top, right, bottom], name: direct ? name : `${styleWithUrl(element)} of ${name}` };
};
