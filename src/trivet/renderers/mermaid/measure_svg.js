// Measures a drawn SVG and reads its labels, with the tabs and details around it opened.
(() => {
  const trivet = globalThis.__trivet;
  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  trivet.ancestors = function* (element) {
    while ((element = element.parentElement ?? element.getRootNode().host)) yield element;
  };

  // Makes an element visible, and returns the functions that undo this.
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

  trivet.whileRevealed = (element, callback) => {
    const undo = trivet.reveal(element);
    try {
      return callback(undo.length > 0);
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

  // Returns the visible label elements. A sandboxed diagram has no layout, so all of its labels count.
  trivet.labelsIn = (svg) =>
    [...svg.querySelectorAll("text, foreignObject")].filter((element) => {
      if (!element.textContent.trim()) return false;
      if (svg.ownerDocument !== document) return true;
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const parent = walker.currentNode.parentElement;
        if (!walker.currentNode.data.trim()) continue;
        if (!parent.checkVisibility({ visibilityProperty: true })) continue;
        if (parent.getBoundingClientRect().height > 0) return true;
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

  function sizeOnScreen(container, graphic) {
    let { width, height } = graphic.getBoundingClientRect();
    for (const element of [graphic, ...trivet.ancestors(graphic)]) {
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

  // `graphic` is the SVG itself, or the frame that holds a sandboxed one.
  trivet.measure = (container, graphic, svg) =>
    trivet.whileRevealed(container, () => ({
      size: sizeOnScreen(container, graphic),
      view_box: svg.hasAttribute("viewBox") ? [svg.viewBox.baseVal.width, svg.viewBox.baseVal.height] : null,
      labels: labelsOf(svg),
      has_nodes: svg.querySelector(".node, .commit, .architecture-service, image") !== null,
    }));
})();
