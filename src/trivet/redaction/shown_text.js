// Returns the text that a screenshot of this frame may show, so that it can be searched for secrets.
(root) => {
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node instanceof Element && getComputedStyle(node).display === "none") return "";
    const isField = node.matches?.("textarea, input:not([type=password])");
    const children = [...node.childNodes, ...(node.shadowRoot?.childNodes ?? [])];
    return (isField ? `${node.value} ${node.placeholder}` : "") + children.map(textOf).join("");
  };
  return textOf(root).toWellFormed();
};
