// Finds controls that a click cannot reach, wherever the visitor scrolls to.

const POPUPS = ":popover-open, [role=menu], [role=listbox], [role=tooltip], details[open] > :not(summary)";
const SAMPLES = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]];

function coveredControls(selectors) {
  const scrolled = new Map();
  // A link that wraps has a gap in the middle of its bounding box.
  const boxOf = (control) => [...control.getClientRects()].find(hasArea);

  // Avoid scrollIntoView, which also scrolls other frames, and boxes that a visitor cannot scroll.
  function scrollToControl(control, height) {
    const chain = containers(control);
    const scrollers = chain.filter(isScrollArea);
    if (chain.includes(document.documentElement)) scrollers.push(document.scrollingElement);
    for (const scroller of scrollers.filter(Boolean)) {
      const isWindow = scroller === document.scrollingElement;
      const [view, box] = [isWindow ? windowBox() : scroller.getBoundingClientRect(), boxOf(control)];
      if (!box) return;
      if (!scrolled.has(scroller)) scrolled.set(scroller, { left: scroller.scrollLeft, top: scroller.scrollTop });
      const isLocked = cuts(isWindow ? styleOf(windowOwner()).overflowX : overflowOf(scroller).x);
      scroller.scrollBy({
        left: isLocked ? 0 : box.left + box.width / 2 - view.left - view.width * height,
        top: box.top + box.height / 2 - view.top - view.height * height,
        behavior: "instant",
      });
    }
  }

  // The elements above the control at a point, or null if the control is not at that point.
  function layersOver(control, [across, down] = [0.5, 0.5]) {
    const box = boxOf(control);
    if (!box) return null;
    const stack = stackAt(control, box.left + box.width * across, box.top + box.height * down);
    const place = stack.findIndex((hit) => contains(control, hit));
    if (place < 0) return null;
    return belongsTo(control, stack[0]) ? [] : stack.slice(0, place);
  }

  function permanentCover(control) {
    if (layersOver(control)?.length === 0) return [];
    let cover = null;
    for (const height of [0.5, 0.2, 0.8, 0.05, 0.95]) {
      scrollToControl(control, height);
      const layers = layersOver(control);
      if (!layers) continue;
      if (!layers.length || !SAMPLES.some((point) => layersOver(control, point)?.length)) return [];
      cover ??= layers;
    }
    return cover;
  }

  const modal = openModal();
  const controls = allElements().filter((element) => element.matches(CONTROLS) && isPainted(element)
    && boxOf(element) && !isDisabled(element) && !isInert(element) && (!modal || contains(modal, element))
    && !nearest(element, "[aria-hidden=true]") && !lineage(element).some(isClippedAway));
  const covers = controls.map((control) => [control, permanentCover(control)]);
  const isAnyClear = covers.some(([, layers]) => layers?.length === 0);
  const found = covers
    .filter(([control, layers]) => layers?.length && !isPopup(layers[0], control) && !(isAnyClear && layers.some(isVisibleBackdrop)))
    .map(([control, [top]]) => {
      const cover = lineage(top).find((box) => !contains(box, control) && styleOf(box).position !== "static") ?? top;
      return {
        code: "control-covered",
        element: nameOf(cover),
        control: nameOf(control),
        selectors: matching(selectors, control, cover, top),
      };
    });
  for (const [scroller, place] of scrolled) scroller.scrollTo({ ...place, behavior: "instant" });
  return found;
}

// A menu that the visitor opened covers things until the visitor closes it.
function isPopup(cover, control) {
  return lineage(cover).some((box) => !contains(box, control) && (box.matches(POPUPS)
    || box.matches("[aria-expanded=true], [aria-expanded=true] + *")
    || (box.id && box.getRootNode().querySelector(`[aria-expanded=true][aria-controls~="${CSS.escape(box.id)}"]`))));
}

// The tinted layer behind a drawer or a dialog may cover controls, but an invisible one may not.
function isVisibleBackdrop(element) {
  const [view, style] = [windowBox(), styleOf(element)];
  const shown = overlap(element.getBoundingClientRect(), view);
  return shown.width * shown.height >= 0.9 * view.width * view.height && isPainted(element)
    && (!/^rgba\(.*, 0\)$/.test(style.backgroundColor) || style.backdropFilter !== "none");
}
