// Returns the text that a screenshot of this frame may show, so that it can be searched for secrets.
// `visit` gets each field and shadow root, whose changes an observer of the document would miss.
(root, visit) => {
  // Tooltips are often `content: attr(data-tip)`.
  const generated = (element, part) => {
    if (!element.getAttributeNames().some((name) => /^(data-|aria-label|title)/.test(name))) return "";
    const { content } = getComputedStyle(element, part);
    return content.includes('"') ? content : "";
  };
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    if (node.shadowRoot) visit?.(node.shadowRoot);
    if (getComputedStyle(node).display === "none") return "";
    const isField = node.matches("textarea, input:not([type=password])");
    if (isField) visit?.(node);
    const children = [...node.childNodes, ...(node.shadowRoot?.childNodes ?? [])];
    const own = isField ? `${node.value} ${node.placeholder}` : "";
    return generated(node, "::before") + own + children.map(textOf).join("") + generated(node, "::after");
  };
  return textOf(root).toWellFormed();
};
