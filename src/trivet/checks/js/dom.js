// DOM helpers that the checks share. They follow the rendered tree, through open shadow roots.

const NATIVE_CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary,
  [contenteditable]:not([contenteditable=false])`;
const ARIA_CONTROLS = `button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio
  option treeitem slider spinbutton textbox searchbox combobox`
  .split(/\s+/).map((role) => `[role=${role}]`).join();
const CONTROLS = `${NATIVE_CONTROLS}, ${ARIA_CONTROLS}`;
const LONGEST_TRANSITION_MS = 2000;

const styles = new WeakMap();
function styleOf(element) {
  if (!styles.has(element)) styles.set(element, getComputedStyle(element));
  return styles.get(element);
}

function allElements(root = document, found = []) {
  if (root.shadowRoot) allElements(root.shadowRoot, found);
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    if (element.shadowRoot) allElements(element.shadowRoot, found);
  }
  return found;
}

const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;

// The element and its ancestors, innermost first.
function lineage(element) {
  const chain = [];
  for (let node = element; node; node = parentOf(node)) chain.push(node);
  return chain;
}

const contains = (outer, inner) => lineage(inner).includes(outer);
const nearest = (element, selector) => lineage(element).find((node) => node.matches(selector));
const collapseSpaces = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const shorten = (text, most = 50) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

const isRendered = (element) => element.checkVisibility({ visibilityProperty: true });
const isPainted = (element) => element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
const isInert = (element) => Boolean(nearest(element, "[inert]")) || styleOf(element).interactivity === "inert";
const isDisabled = (element) => element.matches(":disabled") || Boolean(nearest(element, "[aria-disabled=true]"));
const windowBox = () => new DOMRect(0, 0, document.documentElement.clientWidth, innerHeight);

function overlap(a, b) {
  const [left, top] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  const [right, bottom] = [Math.min(a.right, b.right), Math.min(a.bottom, b.bottom)];
  return new DOMRect(left, top, Math.max(0, right - left), Math.max(0, bottom - top));
}
const hasArea = (box) => box.width > 1 && box.height > 1;

// Detects the usual ways of hiding an element from everyone but screen readers.
function isClippedAway(element) {
  const { clip, clipPath, position } = styleOf(element);
  if (/^inset\((50|100)%|^circle\(0/.test(clipPath)) return true;
  const edges = /absolute|fixed/.test(position) && clip.match(/-?[\d.]+/g)?.map(Number);
  return edges?.length === 4 && (edges[1] - edges[3] <= 1 || edges[2] - edges[0] <= 1);
}

function containsFixed(element) {
  const style = styleOf(element);
  return ["transform", "translate", "scale", "rotate", "perspective", "filter", "backdropFilter"]
    .some((name) => (style[name] ?? "none") !== "none")
    || /paint|layout|strict|content/.test(style.contain) || /transform/.test(style.willChange);
}

// The next box that can clip or scroll this one: a positioned element escapes those in between.
function containerOf(element) {
  if (element.matches(":modal, :popover-open")) return null;
  const { position } = styleOf(element);
  if (position !== "absolute" && position !== "fixed") return parentOf(element);
  return lineage(element).slice(1).find((node) =>
    containsFixed(node) || (position === "absolute" && styleOf(node).position !== "static"))
    ?? (position === "absolute" ? document.documentElement : null);
}

function containers(element) {
  const chain = [];
  for (let node = containerOf(element); node; node = containerOf(node)) chain.push(node);
  return chain;
}

// The element whose `overflow` applies to the window.
function windowOwner() {
  const root = document.documentElement;
  return styleOf(root).overflow === "visible" ? document.body ?? root : root;
}

function overflowOf(element) {
  const { display, overflowX, overflowY, contain } = styleOf(element);
  const isBox = element instanceof SVGElement
    ? !element.ownerSVGElement : !/^(inline|contents|table-row.*)$/.test(display);
  if (!isBox || element === document.documentElement || element === windowOwner()) {
    return { x: "visible", y: "visible" };
  }
  const contained = (value) => (value === "visible" && /paint|strict|content/.test(contain) ? "clip" : value);
  return { x: contained(overflowX), y: contained(overflowY) };
}
const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";
const isScrollArea = (element) => Object.values(overflowOf(element)).some(scrolls);
const cuts = (overflow) => overflow === "hidden" || overflow === "clip";

// The part of a box that is visible inside the containers that clip or scroll it.
function clippedBox(element, box) {
  for (const container of containers(element)) {
    const { x, y } = overflowOf(container);
    if (x === "visible" && y === "visible") continue;
    const limit = container.getBoundingClientRect();
    const [across, down] = [x === "visible" ? box : limit, y === "visible" ? box : limit];
    box = overlap(box, new DOMRect(across.left, down.top, across.width, down.height));
  }
  return box;
}

// The elements under a point, topmost first, as seen from the document or shadow root of `element`.
const stackAt = (element, x, y) => element.getRootNode().elementsFromPoint(x, y);

// Links to "#" or "javascript:" act as buttons, so two of them are not the same link.
const urlOf = (link) => (/#$|^javascript:/.test(link?.href) ? undefined : link?.href);

function belongsTo(control, hit) {
  if (contains(control, hit) || [...control.labels ?? []].some((label) => contains(label, hit))) return true;
  return Boolean(urlOf(control)) && nearest(hit, "a[href]")?.href === control.href;
}

function openModal() {
  const dialogs = allElements().filter((element) => element.matches("dialog:modal, [aria-modal=true]")
    && isPainted(element) && !isInert(element) && !nearest(element, "[aria-hidden=true]")
    && hasArea(overlap(element.getBoundingClientRect(), windowBox())));
  return dialogs.findLast((dialog) => dialog.matches(":focus-within")) ?? dialogs.at(-1) ?? null;
}

function selectorOf(element) {
  const id = element.getAttribute("id");
  const own = id ? `#${CSS.escape(id)}`
    : [...element.classList].filter((name) => !/focus/.test(name)).slice(0, 2).map((name) => `.${CSS.escape(name)}`).join("");
  const anchor = own ? null : element.parentElement?.closest("[id]:not([id='']), [class]:not([class=''])");
  return `${anchor ? `${selectorOf(anchor)} ` : ""}${element.localName}${own}`;
}

function nameOf(element, { withText = true } = {}) {
  const text = withText && collapseSpaces(element.getAttribute("aria-label") || element.labels?.[0]?.innerText
    || element.innerText || element.getAttribute("title") || element.getAttribute("alt")
    || element.getAttribute("placeholder") || (element.matches("[type=submit], [type=button]") ? element.value : ""));
  const host = element.getRootNode().host;
  return selectorOf(element) + (text ? ` "${shorten(text)}"` : "")
    + (host ? ` in the shadow root of ${selectorOf(host)}` : "");
}

const matching = (selectors, ...elements) =>
  selectors.filter((selector) => elements.some((element) => element.matches(selector)));

// Colours and positions in the middle of a transition are temporary, so skip to its end.
function finishTransitions(roots) {
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    const { endTime } = animation.effect?.getComputedTiming() ?? {};
    const isBrief = typeof endTime === "number" && endTime - animation.currentTime <= LONGEST_TRANSITION_MS;
    if (isBrief && animation.playState === "running" && animation.playbackRate) animation.finish();
  }
}

async function settle() {
  document.documentElement.getBoundingClientRect(); // a font is fetched only once layout needs it
  if (document.fonts.status === "loading") await document.fonts.ready;
  finishTransitions([document, ...allElements().flatMap((element) => element.shadowRoot ?? [])]);
}

function shownFrame([frame, root]) {
  const modal = openModal();
  const isShown = isRendered(frame) && hasArea(frame.getBoundingClientRect()) && !isInert(frame)
    && !nearest(frame, "[aria-hidden=true]") && [root, modal].every((outer) => !outer || contains(outer, frame));
  return isShown ? nameOf(frame) : null;
}

const showsNothing = (elements) => !elements.some((one) => isRendered(one) && hasArea(one.getBoundingClientRect()));
const isElementBlank = (element) => showsNothing([element, ...allElements(element)]);

function isPageBlank() {
  const { body } = document;
  return Boolean(body) && !collapseSpaces(body.innerText) && showsNothing(allElements(body));
}

function malformed(selectors) {
  return selectors.find((selector) => {
    try {
      document.documentElement.matches(selector);
      return false;
    } catch {
      return true;
    }
  });
}
