// Returns Mermaid's error message for a diagram's source, or null if the source is valid.
async (source) => {
  try {
    await mermaid.parse(source.trim());
    return null;
  } catch (error) {
    return String(error?.message ?? error?.str ?? error);
  }
}
