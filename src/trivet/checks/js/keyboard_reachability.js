// Finds the controls that a mouse can use, and checks that the keyboard can reach each of them.

const LISTENERS = Symbol.for("trivet.listeners");
const COMPOSITES = `tablist menu menubar listbox radiogroup toolbar tree grid treegrid application`
  .split(" ").map((role) => `[role=${role}]`).join();

function exposeListeners(getEventListeners) {
  window[LISTENERS] = getEventListeners;
}

// Returns undefined if the browser does not expose its listeners.
function listensFor(target, ...types) {
  const listeners = window[LISTENERS]?.(target);
  return types.some((type) => target[`on${type}`]) || (listeners && types.some((type) => type in listeners));
}

function isClickable(element) {
  if (element.matches("html, body, label, dialog, form")) return false;
  const looksClickable = styleOf(element).cursor === "pointer"
    || ((element.hasAttribute("onclick") || !element.childElementCount) && collapseSpaces(element.textContent))
    || element.matches("img[onclick], svg[onclick]");
  return Boolean(looksClickable && listensFor(element, "click"));
}

const labelsHiddenInput = (element) => element.localName === "label"
  && element.control?.matches("[type=checkbox], [type=radio], [type=file]")
  && !element.control.disabled && !isRendered(element.control)
  && (styleOf(element).cursor === "pointer" || element.parentNode.contains(element.control));

function isUsableByMouse(element) {
  if (!element.isConnected || !isPainted(element) || isDisabled(element) || isInert(element)) return false;
  if (nearest(element, "[aria-hidden=true]") || lineage(element).some(isClippedAway)) return false;
  const [box, view] = [element.getBoundingClientRect(), windowBox()];
  const isBackdrop = overlap(box, view).height > 0.9 * view.height && box.width > 0.9 * view.width;
  // Anything in a scroll area can be scrolled into view, so check the area instead.
  const outer = containers(element).findLast(isScrollArea) ?? element;
  const shown = clippedBox(outer, outer.getBoundingClientRect());
  return hasArea(box) && !isBackdrop && styleOf(element).pointerEvents !== "none"
    && hasArea(shown) && shown.right > 1 && shown.left < view.width && shown.bottom + scrollY > 0;
}

const mouseTargets = () => allElements().filter((element) =>
  (element.matches(CONTROLS) || labelsHiddenInput(element) || isClickable(element)) && isUsableByMouse(element));

// Returns a function that says why the keyboard cannot reach an element, or null if it can.
function unreachableReason(stops) {
  const around = new Set([...stops].flatMap(lineage));
  const urls = new Set([...stops].map(urlOf).filter(Boolean));
  const labelled = new Set([...stops].map((stop) => stop.closest("label")?.control).filter(Boolean));
  const controlledIds = new Set([...stops].flatMap((stop) =>
    ["aria-controls", "aria-owns"].flatMap((name) => stop.getAttribute(name)?.split(/\s+/) ?? [])));
  const within = (box, test) => Boolean(box) && [...box.querySelectorAll("*")].some((one) => stops.has(one) && test(one));

  function hasEquivalentStop(element) {
    const control = (!element.matches("input, button") && element.closest("label")?.control) || element;
    if (around.has(element) || stops.has(control) || labelled.has(control) || urls.has(element.href)) return true;
    const isPartOf = (stop) => stop.matches(CONTROLS) || (!isScrollArea(stop) && sizeOf(stop) <= 2 * sizeOf(element));
    if (lineage(element).some((above) => stops.has(above) && isPartOf(above))) return true;
    if (control.matches("input[type=radio]") && control.name) {
      return [...stops].some((stop) => stop.type === "radio" && stop.name === control.name && stop.form === control.form);
    }
    // An icon that clears or opens a field does what typing in the field does.
    const isIcon = !/[\p{L}\p{N}]{2}/u.test(element.textContent) && element.getAttribute("tabindex") === "-1"
      && element.localName === "button";
    return isIcon && within(element.parentElement?.parentElement, (stop) => stop.matches("input:read-write")
      && distance(stop, element) < 16);
  }

  function isInGroupWithOneStop(element) {
    const group = nearest(element, `${COMPOSITES}, [focusgroup]`);
    if (group && around.has(group)) return true;
    // A button needs tabindex="0" only in a group that uses a roving tabindex.
    return element.matches(NATIVE_CONTROLS) && element.tabIndex < 0 && within(element.parentElement?.parentElement,
      (stop) => stop.localName === element.localName && stop.getAttribute("tabindex") === "0");
  }

  return (element) => {
    if (hasEquivalentStop(element)) return null;
    const popup = nearest(element, COMPOSITES);
    if (popup && lineage(element).some((above) => controlledIds.has(above.id)) && !around.has(popup)
      && popup.matches("[role=menu], [role=listbox], [role=tree], [role=grid]")) return null;
    if (isInGroupWithOneStop(element)) {
      const ignoresKeys = [...lineage(element), document, window].every((node) => listensFor(node, "keydown", "keyup") === false);
      return ignoresKeys && !nearest(element, "[focusgroup]") ? "no-arrows" : null;
    }
    if (labelsHiddenInput(element)) return "hidden-input";
    if (element.tabIndex < 0 && element.hasAttribute("tabindex")) return "tabindex";
    return element.matches(`${NATIVE_CONTROLS}, [tabindex]`) ? "skipped" : "unfocusable";
  };
}

function sizeOf(element) {
  const { width, height } = element.getBoundingClientRect();
  return width * height;
}

function distance(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom);
}
