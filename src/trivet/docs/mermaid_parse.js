// Mermaid's message for a source that it refuses, and otherwise null.
async (source) => {
  try {
    await mermaid.parse(source.trim());
    return null;
  } catch (error) {
    return String(error?.message ?? error?.str ?? error);
  }
}
