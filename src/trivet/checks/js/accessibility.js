// Runs axe in this frame only. Python runs it in each frame, so cross-origin frames work too.

const WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
const WHOLE_PAGE_RULES = ["bypass", "document-title", "html-has-lang", "meta-viewport"];

async function main({ root, selectors }) {
  await settle();
  const skipped = window === window.top ? [] : WHOLE_PAGE_RULES;
  const { violations } = await window[AXE].run(root ?? document, {
    runOnly: WCAG_22_AA,
    rules: Object.fromEntries(skipped.map((rule) => [rule, { enabled: false }])),
    resultTypes: ["violations"],
    elementRef: true,
    iframes: false,
    preload: false, // it would fetch style sheets, and those requests would count as the page's
  });
  const messages = (checks) => checks.map((check) => collapseSpaces(check.message));
  return violations.flatMap((violation) => violation.nodes.map((node) => ({
    rule: violation.id,
    help: violation.help,
    url: violation.helpUrl,
    path: node.target.flat(),
    html: shorten(collapseSpaces(node.html), 120),
    fixOne: messages(node.any),
    fixAll: messages([...node.all, ...node.none]),
    selectors: matching(selectors, node.element),
  })));
}
