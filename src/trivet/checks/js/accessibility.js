// Runs axe in this frame only. Python runs it in each frame, so cross-origin frames work too.

const WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
const WHOLE_PAGE_RULES = ["bypass", "meta-viewport"];

// Not the `tabIndex` property, which is -1 for an `embed` that has no such attribute.
const isSkippedByTab = (frameElement) => parseInt(frameElement.getAttribute("tabindex")) < 0;

// Unlike axe's selector, this name holds no position, so edits around the element do not change it.
function stableNameOf(element) {
  const attribute = ["src", "href", "name"].find((name) => element.getAttribute(name));
  const value = attribute && element.getAttribute(attribute).replace(/^(https?:)?\/\/[^/]*|[?#].*/gs, "");
  return nameOf(element, { withText: !element.childElementCount }) + (value ? ` [${attribute}=${shorten(value, 80)}]` : "");
}

async function main({ root, selectors, focusable }) {
  await settle();
  const axe = window[AXE];
  const isTop = window === window.top;
  // What axe would pass down if it entered the frames itself. Only `runPartial` takes it.
  const context = { include: [root ?? document], initiator: isTop, focusable, size: { width: innerWidth, height: innerHeight } };
  const options = {
    runOnly: WCAG_22_AA,
    rules: Object.fromEntries((isTop ? [] : WHOLE_PAGE_RULES).map((rule) => [rule, { enabled: false }])),
    resultTypes: ["violations"],
    iframes: false,
    preload: false, // it would fetch style sheets, and those requests would count as the page's
  };
  const { violations } = await axe.finishRun([await axe.runPartial(context, options)], options);
  const messages = (checks) => checks.map((check) => collapseSpaces(check.message));
  return violations.flatMap((violation) => violation.nodes.map((node) => {
    const element = axe.utils.shadowSelect(node.target[0]);
    return {
      rule: violation.id,
      help: violation.help,
      url: violation.helpUrl,
      path: node.target.flat(),
      name: stableNameOf(element),
      html: shorten(collapseSpaces(node.html), 120),
      fixOne: messages(node.any),
      fixAll: messages([...node.all, ...node.none]),
      selectors: matching(selectors, element),
    };
  }));
}
