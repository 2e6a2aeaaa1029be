// Types a word into a theme's search, and waits for a result.
(() => {
  if (window !== top) return;
  const trivet = globalThis.__trivet;
  // Patience is counted in polls, not seconds, so that it stretches on a busy machine.
  const POLL_MS = 20;
  const POLLS = 50;
  const TYPE_AGAIN_EVERY = 25; // a theme listens only once its index is ready

  const THEMES = [
    { input: "[data-md-component=search-query]", result: "[data-md-component=search-result] li a" },
    // Zensical's dialog is in a shadow root.
    { opener: "[data-md-component=search] > button", input: "input[role=combobox]", result: "[role=listbox] a" },
    { input: "#mkdocs-search-query", result: "#mkdocs-search-results a" },
    // Sphinx's form only puts the word in the URL.
    { result: "#search-results li a", opener: "#search-results" },
  ];

  function find(selector) {
    const shadowRoots = [...document.body.children].map((element) => trivet.roots.get(element));
    return [...shadowRoots, document].map((root) => root?.querySelector(selector)).find(Boolean);
  }

  function type(input, word) {
    input.focus();
    input.value = word;
    input.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true }));
    input.dispatchEvent(new KeyboardEvent("keyup", { bubbles: true, composed: true, key: word.at(-1) }));
  }

  let theme;
  trivet.hasSearchResult = () => !!find(theme.result);

  // Returns whether a result appeared, or null if the page has none of these searches.
  trivet.search = async (word) => {
    theme = THEMES.find(({ opener, input }) => find(opener ?? input));
    if (!theme) return null;
    if (theme.opener) find(theme.opener).click();
    for (let polls = 0, typedAt = -Infinity; polls < POLLS; polls++) {
      if (find(theme.result)) return true;
      const input = theme.input && find(theme.input);
      if (input && polls - typedAt >= TYPE_AGAIN_EVERY) {
        type(input, word);
        typedAt = polls;
      }
      await trivet.pause(POLL_MS);
    }
    return false;
  };
})();
