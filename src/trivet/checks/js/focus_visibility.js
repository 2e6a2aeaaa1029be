// Decides from styles alone whether the focus is visible, where that is possible.

const PAINT = ["outline", "outlineOffset", "boxShadow", "background", "border", "borderBottom", "color",
  "textDecoration", "opacity", "filter", "transform", "fill", "stroke", "content", "overflow"];
const STATE = ["class", "type", "aria-current", "aria-selected", "aria-pressed", "aria-checked"];
const TEXT_ENTRY = ":read-write:not([type=date], [type=time], [type=datetime-local], [type=month], [type=week])";

const MARGIN = 32;

const paint = (style) => PAINT.map((name) => style[name]).join();
const outlineOf = (element) => styleOf(element).outline;

function channels(colour) {
  const [red, green, blue, alpha = 1] = colour.startsWith("rgb") ? colour.match(/[\d.]+/g).map(Number) : [];
  return { rgb: [red, green, blue], alpha: red === undefined ? NaN : alpha };
}

// Whether a colour contrasts with its background. False if that is an image or is translucent.
function standsOut(colour, element) {
  const behind = lineage(element).map(styleOf)
    .find((style) => style.backgroundImage !== "none" || channels(style.backgroundColor).alpha !== 0);
  if (behind ? behind.backgroundImage !== "none" : /dark/.test(styleOf(document.documentElement).colorScheme)) return false;
  const [foreground, background] = [channels(colour), channels(behind?.backgroundColor ?? "rgb(255, 255, 255)")];
  return background.alpha === 1 && foreground.rgb.some((level, index) => Math.abs(level - background.rgb[index]) * foreground.alpha > 40);
}

function hasRing(element, box, unfocusedOutline) {
  const { outlineStyle, outlineWidth, outlineOffset, outlineColor } = styleOf(element);
  if (outlineStyle === "none" || !parseFloat(outlineWidth)) return false;
  if (unfocusedOutline === undefined || unfocusedOutline === outlineOf(element)) return false;
  const reach = parseFloat(outlineOffset) + 1;
  const ring = new DOMRect(box.x - reach, box.y - reach, box.width + 2 * reach, box.height + 2 * reach);
  const shown = overlap(clippedBox(element, ring), windowBox());
  if (!["left", "right", "top", "bottom"].some((side) => Math.abs(shown[side] - ring[side]) < 0.1)) return false;
  if (lineage(element).some((above) => styleOf(above).clipPath !== "none")) return false;
  // The browser's own ring has two tones, so that it shows on anything.
  return (outlineStyle === "auto" && channels(outlineColor).alpha === 1)
    || standsOut(outlineColor, reach > 0 ? parentOf(element) : element);
}

// Controls with the same key have the same styles and surroundings, so they show the focus alike.
function styleKeyOf(element) {
  const near = [element, parentOf(element), element.firstElementChild, element.labels?.[0]].filter(Boolean);
  return JSON.stringify([
    near.map((one) => [one.localName, STATE.map((name) => one.getAttribute(name)), paint(styleOf(one))]),
    ["::before", "::after"].map((part) => paint(getComputedStyle(element, part))),
    lineage(element).map((above) => above.getAttribute("class")),
    element.checked,
  ]);
}

// The part of the window in which these elements can show the focus, or null for all of it.
function regionAround(elements) {
  const boxes = elements.map((element) => overlap(element.getBoundingClientRect(), windowBox())).filter(hasArea);
  if (!boxes.length || window !== window.top) return null;
  const [x, y] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])) - MARGIN);
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])) + MARGIN);
  const { left, top, width, height } = overlap(new DOMRect(x, y, right - x, bottom - y), windowBox());
  return { x: left, y: top, width, height };
}

// The outermost box that is hidden together with the element, such as a closed drawer.
function hiddenBoxAround(element) {
  return lineage(element).slice(1).findLast((above) => {
    const box = above.getBoundingClientRect();
    return hasArea(box) && !above.matches("html, body")
      && (!isPainted(above) || !hasArea(overlap(clippedBox(above, box), windowBox())));
  });
}

function focusVisibilityOf(element, unfocusedOutline, selectors) {
  const boxOf = () => [...element.getClientRects()].find(hasArea) ?? element.getBoundingClientRect();
  const shownPart = () => overlap(clippedBox(element, boxOf()), windowBox());
  // With smooth scrolling, the browser may not have reached the element yet.
  const scrollsSmoothly = lineage(element).some((above) => styleOf(above).scrollBehavior === "smooth");
  if (scrollsSmoothly && shownPart().height < boxOf().height - 1) {
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  }
  const shown = shownPart();
  if (!hasArea(shown) || !isPainted(element) || lineage(element).some(isClippedAway)) {
    // A hidden input's label shows the focus for it.
    if ([...element.labels ?? []].some(isUsableByMouse)) return { state: "plain", isObvious: false, styleKey: null };
    const hiddenBox = hiddenBoxAround(element);
    if (!hiddenBox) return { state: "hidden", isObvious: false, styleKey: null };
    const box = nameOf(hiddenBox, { withText: false });
    return { state: "in-hidden-box", box, isObvious: false, styleKey: box, selectors: matching(selectors, hiddenBox) };
  }
  const top = element.getRootNode().elementFromPoint(shown.left + shown.width / 2, shown.top + shown.height / 2);
  if (top && !belongsTo(element, top) && !contains(top, element)) {
    // A menu that the walk opened a moment ago may still be closing.
    if (nearest(top, "[role=menu], [role=listbox], [role=tooltip]")) return { isObvious: true };
    const cover = lineage(top).find((box) => /fixed|sticky/.test(styleOf(box).position) && !contains(box, element));
    return { state: "covered", cover: nameOf(cover ?? top), isObvious: false, styleKey: null };
  }
  const hasCaret = element.matches(TEXT_ENTRY) && channels(styleOf(element).caretColor).alpha !== 0;
  const isObvious = hasCaret || hasRing(element, boxOf(), unfocusedOutline);
  return { state: "plain", isObvious, styleKey: isObvious ? null : styleKeyOf(element) };
}
