// Tells which controls a mouse can use, and whether the keyboard has some way to each of them.

const LISTENERS = Symbol.for("trivet.listeners");
const COMPOSITES = `tablist menu menubar listbox radiogroup toolbar tree grid treegrid application`
  .split(" ").map((role) => `[role=${role}]`).join();

function lendListeners(getEventListeners) {
  window[LISTENERS] = getEventListeners;
}

// Undefined where the browser does not tell.
function listensFor(target, ...types) {
  const listeners = window[LISTENERS]?.(target);
  return types.some((type) => target[`on${type}`]) || (listeners && types.some((type) => type in listeners));
}

function isClickable(element) {
  if (element.matches("html, body, label, dialog, form")) return false;
  const looksIt = styleOf(element).cursor === "pointer"
    || ((element.hasAttribute("onclick") || !element.childElementCount) && squeeze(element.textContent))
    || element.matches("img[onclick], svg[onclick]");
  return Boolean(looksIt && listensFor(element, "click"));
}

const labelsHiddenInput = (element) => element.localName === "label"
  && element.control?.matches("[type=checkbox], [type=radio], [type=file]")
  && !element.control.disabled && !isRendered(element.control);

function isOffered(element) {
  if (!element.isConnected || !isPainted(element) || isDisabled(element) || isInert(element)) return false;
  if (nearest(element, "[aria-hidden=true]") || lineage(element).some(isClippedAway)) return false;
  const [box, view] = [element.getBoundingClientRect(), windowBox()];
  const isBackdrop = overlap(box, view).height > 0.9 * view.height && box.width > 0.9 * view.width;
  const isScrolled = containers(element).some((container) => Object.values(overflowOf(container)).some(scrolls));
  const isOnPage = box.right > 0 && box.left < view.width && box.bottom + scrollY > 0;
  return hasArea(box) && !isBackdrop && styleOf(element).pointerEvents !== "none"
    && (isScrolled || (isOnPage && hasArea(clippedBox(element, box))));
}

const mouseTargets = () => allElements().filter((element) =>
  (element.matches(CONTROLS) || labelsHiddenInput(element) || isClickable(element)) && isOffered(element));

// Returns a function that says why the keyboard has no way to an element, or null if it has one.
function reachOf(stops) {
  const around = new Set([...stops].flatMap(lineage));
  const addresses = new Set([...stops].map((stop) => stop.href).filter(Boolean));
  const labelled = new Set([...stops].map((stop) => stop.closest("label")?.control).filter(Boolean));
  const steered = new Set([...stops].flatMap((stop) =>
    ["aria-controls", "aria-owns"].flatMap((name) => stop.getAttribute(name)?.split(/\s+/) ?? [])));
  const within = (box, test) => Boolean(box) && [...box.querySelectorAll("*")].some((one) => stops.has(one) && test(one));

  function hasStandIn(element) {
    const control = element.control ?? element;
    if (around.has(element) || addresses.has(element.href) || labelled.has(control)) return true;
    if (lineage(element).some((above) => stops.has(above) && above.matches(CONTROLS))) return true;
    if (element.matches("input[type=radio]") && element.name) {
      return [...stops].some((stop) => stop.type === "radio" && stop.name === element.name && stop.form === element.form);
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
    // Buttons have no need of tabindex="0", unless it roves among them.
    return element.matches(NATIVE_CONTROLS) && element.tabIndex < 0 && within(element.parentElement?.parentElement,
      (stop) => stop.localName === element.localName && stop.getAttribute("tabindex") === "0");
  }

  return (element) => {
    if (hasStandIn(element)) return null;
    const popup = nearest(element, COMPOSITES);
    if (popup && lineage(element).some((above) => steered.has(above.id)) && !around.has(popup)
      && popup.matches("[role=menu], [role=listbox], [role=tree], [role=grid]")) return null;
    if (isInGroupWithOneStop(element)) {
      const isDeaf = [...lineage(element), document, window].every((node) => listensFor(node, "keydown", "keyup") === false);
      return isDeaf && !nearest(element, "[focusgroup]") ? "no-arrows" : null;
    }
    if (labelsHiddenInput(element)) return "hidden-input";
    if (element.tabIndex < 0 && element.hasAttribute("tabindex")) return "tabindex";
    return element.matches(`${NATIVE_CONTROLS}, [tabindex]`) ? "skipped" : "unfocusable";
  };
}

function distance(one, other) {
  const [a, b] = [one.getBoundingClientRect(), other.getBoundingClientRect()];
  return Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom);
}
