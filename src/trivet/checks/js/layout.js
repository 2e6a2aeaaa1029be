async function main(selectors) {
  await settle();
  // To the page around it, a frame is a scroll area.
  const sideways = window === window.top ? sidewaysScroll(selectors) : [];
  return [...sideways, ...clippedText(selectors), ...coveredControls(selectors)];
}
