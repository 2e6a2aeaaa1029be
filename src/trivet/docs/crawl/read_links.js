// Reads a page's links as the browser resolved them, and the anchors that a link can lead to.
(() => {
  const trivet = globalThis.__trivet;
  const { URL } = globalThis; // a page may have a variable of this name

  function* linksIn(root) {
    for (const element of root.querySelectorAll("*")) {
      if (element.localName === "a" || element.localName === "area") yield element;
      const shadowRoot = element.shadowRoot ?? trivet.roots.get(element);
      if (shadowRoot) yield* linksIn(shadowRoot);
    }
  }

  // A URL on the test server is returned without its origin, whose port changes with each run.
  function urlOf(link, loadedPath) {
    const href = link.getAttribute("href") ?? link.getAttribute("xlink:href");
    if (href === null) return null;
    // A script gives these their meaning, as with <a href="#close" role="button">.
    if (href.startsWith("#") && (link.onclick || link.role === "button" || link.role === "tab")) return null;
    if (!URL.canParse(href, document.baseURI)) return null;
    const url = new URL(href, document.baseURI);
    if (url.protocol !== "http:" && url.protocol !== "https:") return null;
    if (url.origin !== location.origin) return url.href;
    // Each language of a site is often a build of its own.
    if (link.hreflang && link.hreflang !== document.documentElement.lang) return null;
    return (url.pathname === location.pathname ? loadedPath : url.pathname) + url.hash;
  }

  // One string crosses to Python much faster than a list of thousands.
  const asLines = (texts) => texts.filter(Boolean).join("\n").toWellFormed();

  trivet.readLinks = () => {
    // A router may have changed the address since the page was loaded.
    const loadedPath = new URL(performance.getEntriesByType("navigation")[0]?.name ?? location.href).pathname;
    const attributes = (selector, name) => [...document.querySelectorAll(selector)].map((element) => element.getAttribute(name));
    // A headless browser never asks for the manifest, so it is checked as a link.
    const manifests = document.querySelectorAll("link[rel~=manifest i]");
    return {
      links: asLines([...linksIn(document), ...manifests].map((link) => urlOf(link, loadedPath))),
      anchors: asLines([...attributes("[id]", "id"), ...attributes("a[name]", "name")]),
    };
  };
})();
