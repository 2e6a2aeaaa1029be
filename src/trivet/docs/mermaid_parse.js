// Returns Mermaid's error message for each diagram's source, or null if the source is valid.
// After a second it leaves the rest to another call, so that the watchdog times one diagram.
async (sources) => {
  const errors = [];
  const started = performance.now();
  for (const source of sources) {
    try {
      await mermaid.parse(source.trim());
      errors.push(null);
    } catch (error) {
      errors.push(String(error?.message ?? error?.str ?? error));
    }
    if (performance.now() - started > 1000) break;
  }
  return errors;
}
