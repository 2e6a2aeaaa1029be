// Records what cannot be read after drawing: each container's source, closed shadow roots, and Mermaid's errors.
(() => {
  if (globalThis.__trivet) return;
  const trivet = {
    roots: new WeakMap(), // host -> its shadow root, closed or not
    containers: new WeakSet(),
    sources: new WeakMap(), // container -> { text, markup, tag }
    errors: new Map(), // key of a source -> Mermaid's message
    drawing: 0,
    // Markup in a label survives in some containers and not in others.
    key: (text) => text.replace(/<\/?[a-z][^<>]*>/gi, "").replace(/\s+/g, ""),
    messageOf: (error) => String(error?.message ?? error?.str ?? error),
  };
  Object.defineProperty(globalThis, "__trivet", { value: trivet });

  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    trivet.roots.set(this, root);
    return root;
  };

  const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&nbsp;": "\u00a0" };
  function remember(element) {
    if (element.localName === "svg") return; // Mermaid 13 gives its drawing the class too
    trivet.containers.add(element);
    if (element.dataset.processed || element.querySelector("svg, iframe")) return;
    if (!element.textContent.trim()) return;
    // Material hands Mermaid a container's text; Mermaid on its own takes the markup.
    const markup = element.innerHTML.replace(/&(lt|gt|amp|nbsp);/g, (entity) => ENTITIES[entity]);
    const text = element.querySelector("code") ? element.textContent : markup;
    trivet.sources.set(element, { text, markup, tag: element.localName });
  }

  const wrapped = new WeakSet();
  function wrapRender() {
    const mermaid = globalThis.mermaid;
    if (typeof mermaid?.render !== "function" || wrapped.has(mermaid)) return;
    wrapped.add(mermaid);
    const render = mermaid.render;
    Reflect.set(mermaid, "render", function (id, source, ...rest) {
      const result = render.call(this, id, source, ...rest);
      if (!result?.then) return result;
      trivet.drawing++;
      return result
        .catch((error) => {
          trivet.errors.set(trivet.key(String(source)), trivet.messageOf(error));
          throw error;
        })
        .finally(() => trivet.drawing--);
    });
  }

  const marked = document.getElementsByClassName("mermaid");
  function update(records) {
    for (const { type, target, oldValue, addedNodes, removedNodes } of records) {
      if (type === "attributes") {
        // Material takes the class away until Mermaid has loaded, which may be never.
        if (oldValue?.split(/\s+/).includes("mermaid")) remember(target);
      } else if (trivet.containers.has(removedNodes[0]) && addedNodes[0] instanceof Element) {
        if (removedNodes.length > 1 || addedNodes.length > 1) continue;
        trivet.containers.add(addedNodes[0]);
        trivet.sources.set(addedNodes[0], trivet.sources.get(removedNodes[0]));
      }
    }
    // While the document loads, a container's text may have arrived only in part.
    for (const element of marked) {
      if (document.readyState !== "complete" || !trivet.sources.get(element)) remember(element);
    }
  }

  new MutationObserver(update).observe(document, {
    subtree: true,
    childList: true,
    attributeFilter: ["class"],
    attributeOldValue: true,
  });
  document.addEventListener("load", wrapRender, true);
  update([]);
})();
