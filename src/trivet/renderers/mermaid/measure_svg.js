// What one drawn SVG paints, once a reader has opened the tabs and details around it.
(() => {
  const trivet = globalThis.__trivet;
  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  trivet.ancestors = function* (element) {
    while ((element = element.parentElement ?? element.getRootNode().host)) yield element;
  };

  // Gives the steps that hide it again.
  trivet.reveal = (element) => {
    const undo = [];
    for (const ancestor of [...trivet.ancestors(element)].reverse()) {
      if (ancestor.localName === "details" && !ancestor.open) {
        ancestor.open = true;
        undo.push(() => (ancestor.open = false));
      }
      const { display, visibility } = getComputedStyle(ancestor);
      if (display === "none" || visibility !== "visible") {
        const before = ancestor.style.cssText;
        if (display === "none") ancestor.style.setProperty("display", "block", "important");
        ancestor.style.setProperty("visibility", "visible", "important");
        undo.push(() => (ancestor.style.cssText = before));
      }
    }
    return undo;
  };

  trivet.whileRevealed = (element, look) => {
    const undo = trivet.reveal(element);
    try {
      return look(undo.length > 0);
    } finally {
      undo.forEach((step) => step());
    }
  };

  // A line break reads as a space, whether it is a <br>, a block or a positioned <tspan>.
  function textOf(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || /^(style|title|desc)$/.test(node.localName)) return "";
    if (node.isConnected && getComputedStyle(node).display === "none") return "";
    const breaks = /^(br|p|div|li)$/.test(node.localName) || node.matches("tspan[x], tspan[dy]");
    const text = [...node.childNodes].map(textOf).join("");
    return breaks ? ` ${text} ` : text;
  }

  // The elements that paint a label. A sandboxed diagram is parsed, not laid out: all of them count.
  trivet.labelsIn = (svg) =>
    [...svg.querySelectorAll("text, foreignObject")].filter((element) => {
      if (!element.textContent.trim()) return false;
      if (svg.ownerDocument !== document) return true;
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const holder = walker.currentNode.parentElement;
        if (!walker.currentNode.data.trim()) continue;
        if (!holder.checkVisibility({ visibilityProperty: true })) continue;
        if (holder.getBoundingClientRect().height > 0) return true;
      }
      return false;
    });

  // Sequence diagrams give each line of a label a <text> of its own, one under another.
  function continues(above, below) {
    if (!above || above.localName !== "text" || !above.hasAttribute("x")) return false;
    if (!["x", "class"].every((name) => above.getAttribute(name) === below.getAttribute(name))) return false;
    const [upper, lower] = [above, below].map((text) => text.getBoundingClientRect());
    const gap = lower.top - upper.top;
    return above.nextElementSibling === below && gap > 0 && gap < upper.height * 1.5;
  }

  function labelsOf(svg) {
    const labels = [];
    let previous;
    for (const element of trivet.labelsIn(svg)) {
      const text = tidy(textOf(element));
      if (continues(previous, element)) labels.at(-1).push(text);
      else labels.push([text]);
      previous = element;
    }
    return labels;
  }

  function sizeOnScreen(container, picture) {
    let { width, height } = picture.getBoundingClientRect();
    for (const element of [picture, ...trivet.ancestors(picture)]) {
      const style = getComputedStyle(element);
      if (style.opacity === "0" || style.visibility !== "visible") return [0, 0];
      if (style.overflow !== "visible" && !/^(inline|contents)$/.test(style.display)) {
        const box = element.getBoundingClientRect();
        [width, height] = [Math.min(width, box.width), Math.min(height, box.height)];
      }
      if (element === container) break;
    }
    return [width, height];
  }

  // `picture` is the SVG itself, or the frame that holds a sandboxed one.
  trivet.measure = (container, picture, svg) =>
    trivet.whileRevealed(container, () => ({
      size: sizeOnScreen(container, picture),
      view_box: svg.hasAttribute("viewBox") ? [svg.viewBox.baseVal.width, svg.viewBox.baseVal.height] : null,
      labels: labelsOf(svg),
      has_nodes: svg.querySelector(".node, .commit, .architecture-service, image") !== null,
    }));
})();
