// The text that a picture of this frame may show, read so that a secret in it can be noticed.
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
