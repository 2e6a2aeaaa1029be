// Switches a page to its dark palette, and reads the colour and position of each diagram label.
(() => {
  if (window !== top) return;
  const trivet = globalThis.__trivet;

  // Clicks the theme's palette toggle. Returns false if the site has no dark palette.
  trivet.goDark = async () => {
    if (document.body.dataset.mdColorScheme !== "slate") {
      document.querySelector("input[data-md-color-scheme=slate]")?.click();
      document.querySelector("[data-bs-theme-value=dark]")?.click();
    }
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    for (const animation of document.getAnimations()) {
      if (animation instanceof CSSTransition) animation.finish();
    }
    const [red, green, blue] = channels(getComputedStyle(document.body).color);
    return red + green + blue > 384;
  };

  function channels(colour) {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data];
  }

  // Call this while the diagram is visible. Each box is relative to the diagram's container.
  trivet.labelColours = (index) => {
    const { element, svg } = trivet.found[index];
    if (svg?.ownerDocument !== document) return [];
    const origin = element.getBoundingClientRect();
    return trivet.labelsIn(svg).flatMap((label) => {
      const walker = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
      while (walker.nextNode() && !walker.currentNode.data.trim());
      const range = new Range();
      range.selectNodeContents(walker.currentNode);
      const { x, y, width, height } = range.getBoundingClientRect();
      const parent = walker.currentNode.parentElement;
      const style = getComputedStyle(parent);
      const colour = channels(parent instanceof SVGElement ? style.fill : style.color);
      const box = [x - origin.x, y - origin.y, x - origin.x + width, y - origin.y + height];
      return width >= 2 && height >= 2 ? [{ text: label.textContent.trim(), colour, box }] : [];
    });
  };
})();
