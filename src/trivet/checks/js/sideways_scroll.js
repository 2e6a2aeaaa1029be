// Finds what makes the window scroll sideways.

function sidewaysScroll(selectors) {
  const { scrollWidth, clientWidth: width } = document.scrollingElement ?? document.documentElement;
  if (scrollWidth <= width + 1 || cuts(styleOf(windowOwner()).overflowX)) return [];
  const isRtl = styleOf(document.body ?? document.documentElement).direction === "rtl";
  const excess = (box) => (isRtl ? -box.left - scrollX : box.right + scrollX - width);
  const ownExcess = (element) => excess(element.getBoundingClientRect());

  function widensPage(element) {
    const chain = [element, ...containers(element)];
    return chain.at(-1) === document.documentElement
      && chain.slice(1).every((container) => overflowOf(container).x === "visible");
  }

  // Text, margins and pseudo-elements spill out of a box that itself fits.
  function spill(element) {
    const over = element.scrollWidth - element.clientWidth;
    return over > 0 && overflowOf(element).x === "visible" ? ownExcess(element) + over : 0;
  }

  // If a box only grew to fit a child of fixed width, report the child.
  function hasFixedWidth(element) {
    const declared = element.computedStyleMap?.();
    return element.matches("img, svg, video, canvas, iframe, table, pre")
      || ["width", "min-width"].some((name) => /^[1-9].*px$/.test(declared?.get(name)));
  }

  const elements = allElements().filter((element) => element !== document.documentElement);
  const outside = new Set(elements.filter((element) =>
    ownExcess(element) > 1 && element.getBoundingClientRect().height > 0 && widensPage(element)));
  const causes = new Map();
  for (const element of outside) {
    if (lineage(element).slice(1).some((above) => outside.has(above))) continue;
    const cause = [element, ...allElements(element)].find((inner) => outside.has(inner) && hasFixedWidth(inner));
    causes.set(cause ?? element, ownExcess(cause ?? element));
  }
  const spilling = elements.filter((element) => spill(element) > 1 && widensPage(element));
  const explained = new Set([...outside].flatMap(lineage));
  for (const element of spilling.reverse()) {
    if (explained.has(element)) continue;
    causes.set(element, spill(element));
    for (const above of lineage(element)) explained.add(above);
  }
  if (!causes.size) causes.set(document.documentElement, scrollWidth - width);
  return [...causes].map(([element, pixels]) => ({
    code: "sideways-scroll",
    element: nameOf(element),
    box: nameOf(element, { withText: false }),
    pixels: Math.round(pixels),
    width,
    selectors: matching(selectors, element),
  }));
}

async function sidewaysScrollOnly() {
  await settle();
  return sidewaysScroll([]);
}
