// One frame's side of a walk by Tab. The keys are pressed from outside.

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

function quietly(work) {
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
  const restingOutlines = new Map();
  let [modal, current, targets, isSurveyed, hasAxeTree] = [null, null, [], false, false];
  const area = () => modal ?? document.documentElement;
  const rest = () => finishTransitions([...new Set([document, current?.getRootNode() ?? document])]
    .filter((root) => root.getAnimations));
  const sight = () => sightOf(current, restingOutlines.get(current), selectors);

  function refocus() {
    current.focus({ preventScroll: true });
    rest();
  }

  return {
    current: () => current,

    async survey() {
      await settle();
      isSurveyed = true;
      targets = mouseTargets();
      for (const element of allElements()) {
        if (element.tabIndex >= 0 && element !== before.focus) restingOutlines.set(element, outlineOf(element));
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

    look() {
      start.remove();
      current = deepFocus();
      if (current === end || (modal && !isRendered(modal))) return "end";
      if (window === window.top && !end.isConnected) area().append(end);
      if (!current || current === document.documentElement) return null;
      const isNew = !numbers.has(current);
      if (isNew) numbers.set(current, numbers.size);
      const isFrame = current.matches("iframe, frame");
      if (isSurveyed) rest();
      return {
        number: numbers.get(current),
        element: nameOf(current),
        selectors: matching(selectors, current),
        isFrame,
        isInScope: Boolean(scope) && holds(scope, current),
        sight: isSurveyed && isNew && !isFrame ? sight() : {},
      };
    },

    // Null for a scroll area that only some browsers stop at.
    name() {
      const axe = window[AXE];
      if (!hasAxeTree || !axe.utils.getNodeFromTree(current)) {
        axe.teardown();
        axe.setup(document);
        hasAxeTree = true;
      }
      const name = squeeze(axe.commons.text.accessibleText(current));
      if (name || current.matches(CONTROLS)) return name;
      return isScrollArea(current) && !current.hasAttribute("tabindex") ? null : squeeze(current.innerText);
    },

    blur() {
      current.blur();
      return deepFocus() !== current;
    },

    // A clock that ticks elsewhere on the page must not pass for a sign of the focus.
    surroundings() {
      const kin = [...lineage(current), current.nextElementSibling, current.previousElementSibling].filter(Boolean);
      const looks = () => kin.map((one) => [null, "::before", "::after"].map((part) => paint(getComputedStyle(one, part))).join());
      const focused = looks();
      quietly(() => current.blur());
      rest();
      const changed = looks().flatMap((look, place) => (look === focused[place] ? [] : kin[place]));
      quietly(refocus);
      return regionAround([current, ...current.labels ?? [], ...changed]);
    },

    refocus,
    hasFocus: () => deepFocus() === current,
    blurQuietly: () => quietly(() => current.blur()),
    refocusQuietly: () => quietly(refocus),
    isObvious: () => sight().isObvious,

    // A dialog may keep the focus, if it has a button with which to leave.
    isHeldByDialog() {
      const dialog = current && nearest(current, "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]");
      const exits = "button, a[href], [role=button], [type=submit], [type=button], iframe";
      const isHeld = Boolean(dialog) && [...numbers.keys()].some((stop) => holds(dialog, stop) && stop.matches(exits));
      if (isHeld) modal = dialog;
      return isHeld;
    },

    unreached() {
      const whyNot = reachOf(new Set(numbers.keys()));
      const missed = new Set(targets.filter((element) =>
        (!modal || holds(modal, element)) && isOffered(element) && whyNot(element)));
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
