// What styles alone can tell about whether the focus is seen.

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

// False where it is unclear, as on an image or a see-through background.
function standsOut(colour, element) {
  const behind = lineage(element).map(styleOf)
    .find((style) => style.backgroundImage !== "none" || channels(style.backgroundColor).alpha !== 0);
  if (behind ? behind.backgroundImage !== "none" : /dark/.test(styleOf(document.documentElement).colorScheme)) return false;
  const [ink, paper] = [channels(colour), channels(behind?.backgroundColor ?? "rgb(255, 255, 255)")];
  return paper.alpha === 1 && ink.rgb.some((level, place) => Math.abs(level - paper.rgb[place]) * ink.alpha > 40);
}

function hasRing(element, box, restingOutline) {
  const { outlineStyle, outlineWidth, outlineOffset, outlineColor } = styleOf(element);
  if (outlineStyle === "none" || !parseFloat(outlineWidth)) return false;
  if (restingOutline === undefined || restingOutline === outlineOf(element)) return false;
  const reach = parseFloat(outlineOffset) + 1;
  const ring = new DOMRect(box.x - reach, box.y - reach, box.width + 2 * reach, box.height + 2 * reach);
  const shown = overlap(clippedBox(element, ring), windowBox());
  if (!["left", "right", "top", "bottom"].some((side) => Math.abs(shown[side] - ring[side]) < 0.1)) return false;
  if (lineage(element).some((above) => styleOf(above).clipPath !== "none")) return false;
  // The browser's own ring has two tones, so that it shows on anything.
  return (outlineStyle === "auto" && channels(outlineColor).alpha === 1)
    || standsOut(outlineColor, reach > 0 ? parentOf(element) : element);
}

// Controls that are styled alike, in like surroundings, show the focus alike.
function lookOf(element) {
  const near = [element, parentOf(element), element.firstElementChild, element.labels?.[0]].filter(Boolean);
  return JSON.stringify([
    near.map((one) => [one.localName, STATE.map((name) => one.getAttribute(name)), paint(styleOf(one))]),
    ["::before", "::after"].map((part) => paint(getComputedStyle(element, part))),
    lineage(element).map((above) => above.getAttribute("class")),
    element.checked,
  ]);
}

// The part of the window in which these elements can show the focus. Null is all of it.
function regionAround(elements) {
  const boxes = elements.map((element) => overlap(element.getBoundingClientRect(), windowBox())).filter(hasArea);
  if (!boxes.length || window !== window.top) return null;
  const [x, y] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])) - MARGIN);
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])) + MARGIN);
  const { left, top, width, height } = overlap(new DOMRect(x, y, right - x, bottom - y), windowBox());
  return { x: left, y: top, width, height };
}

// The outermost box that is out of sight together with the element, such as a closed drawer.
function hidingPlaceOf(element) {
  return lineage(element).slice(1).findLast((above) => {
    const box = above.getBoundingClientRect();
    return hasArea(box) && !above.matches("html, body")
      && (!isPainted(above) || !hasArea(overlap(clippedBox(above, box), windowBox())));
  });
}

function sightOf(element, restingOutline, selectors) {
  const boxOf = () => [...element.getClientRects()].find(hasArea) ?? element.getBoundingClientRect();
  const shownPart = () => overlap(clippedBox(element, boxOf()), windowBox());
  // With smooth scrolling, the browser has only set out towards the element.
  const isGliding = lineage(element).some((above) => styleOf(above).scrollBehavior === "smooth");
  if (isGliding && shownPart().height < boxOf().height - 1) {
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  }
  const shown = shownPart();
  if (!hasArea(shown) || !isPainted(element) || lineage(element).some(isClippedAway)) {
    // A hidden input's label shows the focus for it.
    if ([...element.labels ?? []].some(isOffered)) return { state: "plain", isObvious: false, look: null };
    const place = hidingPlaceOf(element);
    if (!place) return { state: "hidden", isObvious: false, look: null };
    const holder = nameOf(place, { withText: false });
    return { state: "put-away", holder, isObvious: false, look: holder, selectors: matching(selectors, place) };
  }
  const [top] = stackAt(element, shown.left + shown.width / 2, shown.top + shown.height / 2);
  if (top && !belongsTo(element, top) && !holds(top, element)) {
    // A menu that the walk opened a moment ago may still be closing.
    if (nearest(top, "[role=menu], [role=listbox], [role=tooltip]")) return { isObvious: true };
    const cover = lineage(top).find((box) => /fixed|sticky/.test(styleOf(box).position) && !holds(box, element));
    return { state: "covered", cover: nameOf(cover ?? top), isObvious: false, look: null };
  }
  const hasCaret = element.matches(TEXT_ENTRY) && channels(styleOf(element).caretColor).alpha !== 0;
  const isObvious = hasCaret || hasRing(element, boxOf(), restingOutline);
  return { state: "plain", isObvious, look: isObvious ? null : lookOf(element) };
}
