// The dark palette, and the colour and place of each label in it.
(() => {
  if (window !== top) return;
  const trivet = globalThis.__trivet;

  // Chooses it as a reader does. False if the site has none.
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
    const pen = new OffscreenCanvas(1, 1).getContext("2d");
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data];
  }

  // Call it while the diagram is shown. Boxes are relative to its container.
  trivet.inks = (index) => {
    const { element, svg } = trivet.found[index];
    if (svg?.ownerDocument !== document) return [];
    const origin = element.getBoundingClientRect();
    return trivet.labelsIn(svg).flatMap((label) => {
      const walker = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
      while (walker.nextNode() && !walker.currentNode.data.trim());
      const range = new Range();
      range.selectNodeContents(walker.currentNode);
      const { x, y, width, height } = range.getBoundingClientRect();
      const holder = walker.currentNode.parentElement;
      const style = getComputedStyle(holder);
      const colour = channels(holder instanceof SVGElement ? style.fill : style.color);
      const box = [x - origin.x, y - origin.y, x - origin.x + width, y - origin.y + height];
      return width >= 2 && height >= 2 ? [{ text: label.textContent.trim(), colour, box }] : [];
    });
  };
})();
