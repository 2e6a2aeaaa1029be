// Finds text that a box cuts off with no way to read the rest and no sign that there is more.

const AXES = { x: ["left", "right"], y: ["top", "bottom"] };

function linesOf(node) {
  const range = new Range();
  range.setStart(node, node.data.search(/\S/));
  range.setEnd(node, node.data.trimEnd().length);
  return [...range.getClientRects()].filter(hasArea);
}

function isReadable(element) {
  const box = lineage(element).find((node) => styleOf(node).display !== "contents");
  return isPainted(box) && !box.matches("textarea, select, option, details:not([open])")
    && styleOf(element).color !== "rgba(0, 0, 0, 0)" && !lineage(element).some(isClippedAway);
}

// Carousels, tickers and maps move their content past a window on purpose.
function isMoved(element) {
  const { transform, translate } = styleOf(element);
  return !/^(none|matrix\(1, 0, 0, 1, 0, 0\))$/.test(transform) || translate !== "none"
    || element.getAnimations().some((animation) => animation.playState !== "finished");
}

function isCutOnPurpose(box, inner, axis) {
  const style = styleOf(box);
  if (style.maskImage !== "none" || nearest(box, "[aria-roledescription=carousel], marquee")) return true;
  const toggle = box.id && `[aria-expanded=false][aria-controls~="${CSS.escape(box.id)}"]`;
  if (toggle && box.getRootNode().querySelector(toggle)) return true;
  if ([box, ...inner].some((element) => styleOf(element).webkitLineClamp !== "none")) return true;
  // An ellipsis is drawn only on the box's own lines.
  return axis === "x" && style.textOverflow !== "clip" && !/flex|grid/.test(style.display)
    && inner.every((element) => /^(inline|contents)/.test(styleOf(element).display));
}

function paddingBox(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const border = (side) => parseFloat(styleOf(element)[`border${side}Width`]);
  return {
    left: left + border("Left"), right: right - border("Right"),
    top: top + border("Top"), bottom: bottom - border("Bottom"),
  };
}

function isCollapsed(box) {
  const { x, y } = overflowOf(box);
  if (x === "visible" && y === "visible") return false;
  const { left, right, top, bottom } = paddingBox(box);
  const padding = parseFloat(styleOf(box).paddingTop) + parseFloat(styleOf(box).paddingBottom);
  return (x !== "visible" && right - left <= 2) || (y !== "visible" && bottom - top - padding <= 2);
}

// How far the window itself lets a visitor scroll sideways.
function windowLimits(isFixed) {
  const { width } = windowBox();
  if (isFixed || cuts(styleOf(windowOwner()).overflowX)) return { left: 0, right: width };
  const isRtl = styleOf(document.body ?? document.documentElement).direction === "rtl";
  return isRtl ? { left: -Infinity, right: width - scrollX } : { left: -scrollX, right: Infinity };
}

function cutAlong(axis, lines, chain) {
  const [low, high] = AXES[axis];
  // A line's box is taller than its letters, and may end in a space.
  const tolerance = Math.max(2, lines[0].height * (axis === "y" ? 0.27 : 0.2));
  let start = lines.reduce((least, line) => Math.min(least, line[low]), Infinity);
  let end = lines.reduce((most, line) => Math.max(most, line[high]), -Infinity);
  for (const [depth, box] of [...chain, null].entries()) {
    const overflow = box ? overflowOf(box)[axis] : { x: "clip", y: "visible" }[axis];
    if (scrolls(overflow)) return null;
    if (!cuts(overflow)) continue;
    const limits = box ? paddingBox(box) : windowLimits(chain.at(-1) !== document.documentElement);
    const pixels = Math.max(limits[low] - start, end - limits[high]);
    if (pixels <= tolerance) continue;
    const inner = chain.slice(0, depth);
    if (inner.some(isMoved)) return null;
    if (box && isCutOnPurpose(box, inner, axis)) {
      [start, end] = [Math.max(start, limits[low]), Math.min(end, limits[high])];
      if (start >= end) return null;
      continue;
    }
    // Text that is wholly outside the box is hidden on purpose, unless it ran off the bottom.
    const isOutside = end <= limits[low] + 1 || start >= limits[high] - 1;
    const ranOff = axis === "y" && end > limits[high] && inner.every((one) => styleOf(one).position !== "absolute");
    return isOutside && !ranOff ? null : { box: box ?? chain[0], pixels, isWindow: !box };
  }
  return null;
}

function clippedText(selectors) {
  const found = new Map();
  function report(box, owner, pixels, text, isWindow) {
    const element = nameOf(box, { withText: false });
    found.set(box, found.get(box) ?? {
      code: "text-clipped",
      element: isWindow ? `The window's edge, which ${element} crosses,` : element,
      pixels: Math.round(pixels),
      text: shorten(collapseSpaces(text)),
      selectors: matching(selectors, box, owner),
    });
  }
  for (const element of allElements()) {
    if (element.matches("input:is([type=button], [type=submit], [type=reset])")) {
      const pixels = element.scrollWidth - element.clientWidth;
      const isCut = pixels > 2 && element.clientWidth > 2 && styleOf(element).textOverflow === "clip";
      if (isCut && isReadable(element)) report(element, element, pixels, element.value);
    }
    for (const node of [...element.childNodes, ...element.shadowRoot?.childNodes ?? []]) {
      if (node.nodeType !== Node.TEXT_NODE || !node.data.trim()) continue;
      const [lines, owner] = [linesOf(node), parentOf(node)];
      if (!lines.length) continue;
      const chain = [owner, ...containers(owner)];
      const cut = cutAlong("x", lines, chain) ?? cutAlong("y", lines, chain);
      if (cut && isReadable(owner) && !chain.some(isCollapsed)) {
        report(cut.box, owner, cut.pixels, node.data, cut.isWindow);
      }
    }
  }
  return [...found.values()];
}
