// Tracks the focus in one frame, while tab_stops.py presses the keys.

function deepFocus() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element === document.body && !element?.isContentEditable ? null : element;
}

// Browsers differ in where Tab starts and in what follows the last stop, so both ends are marked.
function marker(tabIndex) {
  const element = Object.assign(document.createElement("span"), { tabIndex });
  Object.assign(element.style, { position: "fixed", top: 0, left: 0, outline: "none" });
  return element;
}

function withoutEvents(work) {
  const types = ["focus", "focusin", "blur", "focusout"];
  const swallow = (event) => event.stopImmediatePropagation();
  for (const type of types) addEventListener(type, swallow, true);
  work();
  for (const type of types) removeEventListener(type, swallow, true);
}

function main({ selectors, scope }) {
  const [start, end] = [marker(1), marker(0)];
  const before = { focus: deepFocus(), left: scrollX, top: scrollY };
  const numbers = new Map();
  const unfocusedOutlines = new Map();
  let [modal, current, targets, hasInitialState, hasAxeTree] = [null, null, [], false, false];
  const area = () => modal ?? document.documentElement;
  const skipTransitions = () => finishTransitions([...new Set([document, current?.getRootNode() ?? document])]
    .filter((root) => root.getAnimations));
  const visibility = () => focusVisibilityOf(current, unfocusedOutlines.get(current), selectors);

  function refocus() {
    current.focus({ preventScroll: true });
    skipTransitions();
  }

  return {
    current: () => current,

    async recordInitialState() {
      await settle();
      hasInitialState = true;
      targets = mouseTargets();
      for (const element of allElements()) {
        if (element.tabIndex >= 0 && element !== before.focus) unfocusedOutlines.set(element, outlineOf(element));
      }
    },

    begin() {
      modal = openModal();
      if (!modal) scrollTo({ left: 0, top: 0, behavior: "instant" });
      area().prepend(start);
      area().append(end);
      start.focus({ preventScroll: true });
      // A dialog's script may take the focus straight back, to a stop that Tab would then miss.
      if (deepFocus() !== start) deepFocus()?.blur();
    },

    readFocus() {
      start.remove();
      current = deepFocus();
      if (current === end || (modal && !isRendered(modal))) return "end";
      if (window === window.top && !end.isConnected) area().append(end);
      if (!current || current === document.documentElement) return null;
      const isNew = !numbers.has(current);
      if (isNew) numbers.set(current, numbers.size);
      const isFrame = current.matches("iframe, frame");
      if (hasInitialState) skipTransitions();
      return {
        number: numbers.get(current),
        element: nameOf(current),
        selectors: matching(selectors, current),
        isFrame,
        isInScope: Boolean(scope) && contains(scope, current),
        visibility: hasInitialState && isNew && !isFrame ? visibility() : {},
      };
    },

    // The accessible name, or null for a scroll area, at which only some browsers stop.
    name() {
      const axe = window[AXE];
      if (!hasAxeTree || !axe.utils.getNodeFromTree(current)) {
        axe.teardown();
        axe.setup(document);
        hasAxeTree = true;
      }
      const name = collapseSpaces(axe.commons.text.accessibleText(current));
      if (name || current.matches(CONTROLS)) return name;
      return isScrollArea(current) && !current.hasAttribute("tabindex") ? null : collapseSpaces(current.innerText);
    },

    blur() {
      current.blur();
      return deepFocus() !== current;
    },

    // The region to screenshot. A change elsewhere, such as a ticking clock, must not count.
    surroundings() {
      const nearby = [...lineage(current), current.nextElementSibling, current.previousElementSibling].filter(Boolean);
      const appearances = () => nearby.map((one) => [null, "::before", "::after"].map((part) => paint(getComputedStyle(one, part))).join());
      const focused = appearances();
      withoutEvents(() => current.blur());
      skipTransitions();
      const changed = appearances().flatMap((appearance, index) => (appearance === focused[index] ? [] : nearby[index]));
      withoutEvents(refocus);
      return regionAround([current, ...current.labels ?? [], ...changed]);
    },

    refocus,
    hasFocus: () => deepFocus() === current,
    blurQuietly: () => withoutEvents(() => current.blur()),
    refocusQuietly: () => withoutEvents(refocus),
    isObvious: () => visibility().isObvious,

    // A dialog may keep the focus, if it has a button that can close it.
    isHeldByDialog() {
      const dialog = current && nearest(current, "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]");
      const exits = "button, a[href], [role=button], [type=submit], [type=button], iframe";
      const isHeld = Boolean(dialog) && [...numbers.keys()].some((stop) => contains(dialog, stop) && stop.matches(exits));
      if (isHeld) modal = dialog;
      return isHeld;
    },

    unreached() {
      const whyNot = unreachableReason(new Set(numbers.keys()));
      const missed = new Set(targets.filter((element) =>
        (!modal || contains(modal, element)) && isUsableByMouse(element) && whyNot(element)));
      return [...missed]
        .filter((element) => !lineage(element).slice(1).some((above) => missed.has(above) && above.matches(CONTROLS)))
        .map((element) => ({ element: nameOf(element), why: whyNot(element), selectors: matching(selectors, element) }));
    },

    finish() {
      if (hasAxeTree) window[AXE].teardown();
      delete window[LISTENERS];
      if (window !== window.top) return;
      // The next Tab starts from the top, or from where the focus was.
      area().prepend(start);
      start.focus({ preventScroll: true });
      before.focus?.focus({ preventScroll: true });
      start.remove();
      end.remove();
      scrollTo({ left: before.left, top: before.top, behavior: "instant" });
    },
  };
}
