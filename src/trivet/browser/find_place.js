// Scrolls to the place that a finding's `locator` names. Returns its box and what it is, or null.
(root, locator) => {
  const elementsIn = (node) =>
    [...node.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? [each, ...elementsIn(each.shadowRoot)] : each));
  const elements = elementsIn(root).filter((element) => !element.closest("head, script"));
  const nameOf = (element) =>
    element.localName + (element.id ? `#${element.id}` : [...element.classList].map((one) => `.${one}`).join(""));
  const placeOf = (element) => element && { element, name: nameOf(element) };

  // A theme repeats links and headings in its menus, some of which are hidden.
  const best = (places) => {
    const rank = ({ element }) => 2 * Boolean(element.closest("nav")) + !element.checkVisibility();
    return places.sort((one, other) => rank(one) - rank(other))[0];
  };

  // The origin is not compared, as a docs site may name its own files by their published URLs.
  const isSame = (text, wanted, part) => {
    const [one, other] = [text, wanted].map((url) => url && URL.parse(url, document.baseURI));
    return one && other && unescape(one.pathname + one[part]) === unescape(other.pathname + other[part]);
  };

  function file(url) {
    const isWanted = (text) => isSame(text, url, "search");
    const direct = elements.find((element) =>
      [element.currentSrc, ...["src", "poster", "data"].map((name) => element.getAttribute(name))].some(isWanted));
    if (direct) return placeOf(direct);
    const STYLES = ["background-image", "mask-image", "list-style-image", "border-image-source", "content"];
    for (const element of elements) {
      for (const pseudo of [null, "::before", "::after"]) {
        const style = getComputedStyle(element, pseudo);
        const urlsIn = (name) => [...style.getPropertyValue(name).matchAll(/url\("(.*?)"\)/g)];
        const name = STYLES.find((name) => urlsIn(name).some(([, text]) => isWanted(text)));
        if (name) return { element, name: `${name} of ${nameOf(element)}` };
      }
    }
    // A page that is itself the missing file says more than its link to itself.
    if (!isWanted(location.href)) return links((link) => link.checkVisibility() && isWanted(link.getAttribute("href")));
  }

  // A finding quotes text with its spaces collapsed, and with its code and emphasis as Markdown.
  const lettersOf = (text) => text.replace(/[\s`*]/g, "");
  function text(quoted) {
    const wanted = lettersOf(quoted.replace(/^---|…$/g, ""));
    if (!wanted) return;
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    const pieces = [];
    let all = "";
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (node.parentElement.closest("head, script, style, pre, textarea, math")) continue;
      pieces.push({ node, start: all.length });
      all += lettersOf(node.data);
    }
    const pointAt = (index) => {
      const { node, start } = pieces.findLast((piece) => piece.start <= index);
      return { node, offset: [...node.data.matchAll(/[^\s`*]/g)][index - start].index };
    };
    const places = [];
    for (let at = all.indexOf(wanted); at >= 0 && places.length < 20; at = all.indexOf(wanted, at + 1)) {
      const [first, last, range] = [pointAt(at), pointAt(at + wanted.length - 1), new Range()];
      range.setStart(first.node, first.offset);
      range.setEnd(last.node, last.offset + 1);
      places.push({ ...placeOf(first.node.parentElement), range });
    }
    // A page may also show the same markup on purpose, as code.
    return best(places.filter(({ element }) => !element.closest("code"))) ?? best(places);
  }

  const links = (isWanted) => best(elements.filter((element) => element.matches("a, area") && isWanted(element)).map(placeOf));
  const finders = {
    file,
    text,
    link: (url) => links((link) => isSame(link.getAttribute("href") ?? link.getAttribute("xlink:href"), url, "hash")),
    "empty-link": (words) =>
      links((link) => link.getAttribute("href") === "" && lettersOf(link.textContent).startsWith(lettersOf(words.replace(/…$/, "")))),
    drawing: (which) => placeOf(globalThis.__trivet.faultyDrawing(...which.split(" "))),
    css: (path) => placeOf(path.split(" >>> ").reduce((host, selector) => (host?.shadowRoot ?? host)?.querySelector(selector), document)),
  };
  let place;
  for (const [, kind, value] of locator.matchAll(/^(\S+) (.+)$/gm)) place ??= finders[kind](value);
  if (!place) return null;

  let shown = place.element;
  for (let fold = shown.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  // A link, a text or a drawing may be in a closed tab. Only a scan looks for those, in a page of its own.
  if (/^(link|empty-link|text|drawing) /.test(locator)) {
    for (let part = shown; part; part = part.parentElement) {
      if (getComputedStyle(part).display === "none") part.style.setProperty("display", "inline-block", "important");
    }
  }
  while (!shown.checkVisibility() && shown.parentElement) shown = shown.parentElement;
  const boxOf = () => ((shown === place.element && place.range) || shown).getBoundingClientRect();
  shown.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  if (boxOf().top < 0 || boxOf().top > innerHeight) scrollBy({ top: boxOf().top - innerHeight / 4, behavior: "instant" });
  const { left, top, right, bottom } = boxOf();
  const isInView = right >= 0 && bottom >= 0 && left <= innerWidth && top <= innerHeight;
  if (!isInView) return null;
  const box = [Math.max(left, 0), Math.max(top, 0), Math.min(right, innerWidth), Math.min(bottom, innerHeight)];
  const { x, y } = root.getBoundingClientRect();
  return { box, root: { x, y }, name: place.name };
};
