// Drops the `integrity` of each script or style sheet that is loaded from `url`.
(url) => {
  const bare = (text = "") => text.replace(/^https?:|\?.*/g, "");
  const isIt = (element) => bare(element.src || element.href) === bare(url);
  const checked = { script: HTMLScriptElement, link: HTMLLinkElement };
  // A script that makes the element sets the property, and inserting it starts the request at once.
  for (const { prototype } of Object.values(checked)) {
    const property = Object.getOwnPropertyDescriptor(prototype, "integrity");
    const set = function (value) {
      if (!isIt(this)) property.set.call(this, value);
    };
    Object.defineProperty(prototype, "integrity", { ...property, set });
  }
  // This runs before the parser requests a script, but after it requests a style sheet.
  new MutationObserver((records) => {
    for (const element of records.flatMap(({ addedNodes }) => [...addedNodes])) {
      if (!(element.localName in checked) || !element.integrity || !isIt(element)) continue;
      element.removeAttribute("integrity");
      if (element.localName === "link") element.replaceWith(element.cloneNode());
    }
  }).observe(document, { subtree: true, childList: true });
}
