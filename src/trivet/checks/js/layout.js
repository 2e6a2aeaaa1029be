async function main(selectors) {
  await settle();
  // A frame may scroll sideways, like any other scroll area.
  const sideways = window === window.top ? sidewaysScroll(selectors) : [];
  return [...sideways, ...clippedText(selectors), ...coveredControls(selectors)];
}
