// Waits for the formulas and charts that each renderer finds, and reports them.
(() => {
  if (window !== top) return;
  const trivet = globalThis.__trivet;
  const POLL_MS = 40;
  const POLLS_PER_CALL = 30;
  // Patience is counted in polls, not seconds, so that it stretches on a busy machine.
  const PATIENCE = { library: 60, none: 15 };
  const MAX_POLLS = 400;
  const SCROLL_EVERY = 6;
  const MAX_REPORTED = 200;
  const MAX_SOURCE = 2000;

  const hasGlobal = (pattern) => Object.keys(globalThis).some((name) => pattern.test(name));
  // Whether the page has, or tried to load, a library that `pattern` matches.
  function hasLibrary(pattern) {
    const loaded = performance.getEntriesByType("resource").filter(({ initiatorType }) => /script|other/.test(initiatorType));
    const urls = [...loaded.map(({ name }) => name), ...[...document.scripts].map(({ src }) => src)];
    return urls.some((url) => pattern.test(url)) || hasGlobal(pattern);
  }

  const inDocumentOrder = (a, b) => (a.element.compareDocumentPosition(b.element) & Node.DOCUMENT_POSITION_PRECEDING ? 1 : -1);
  const describe = ([kind, renderer, found]) => {
    const has_library = !found.length || hasLibrary(renderer.library);
    const faulty = found.filter(({ state }) => state !== "drawn").slice(0, MAX_REPORTED);
    const drawn = found.filter(({ state }) => state === "drawn").slice(0, MAX_REPORTED);
    return [...drawn, ...faulty].sort(inDocumentOrder).map((drawing) => {
      drawing.explain?.();
      const { state, source, error, count = 1 } = drawing;
      return { kind, state, count, has_library, source: (source ?? "").slice(0, MAX_SOURCE).toWellFormed(), error: (error ?? "").toWellFormed() };
    });
  };

  trivet.faultyDrawing = (kind, index) =>
    trivet.renderers[kind].find().filter(({ state }) => state !== "drawn").sort(inDocumentOrder)[index]?.element;

  let wait;
  // `expected` is how many of each kind were drawn on a direct load. Returns null while it is still waiting.
  trivet.drawings = async (expected) => {
    if (!document.body) return [];
    if (wait?.path !== location.pathname) wait = { path: location.pathname, polls: 0, scrolls: 0 };
    for (let polls = 0; polls < POLLS_PER_CALL; polls++) {
      const kinds = Object.entries(trivet.renderers).map(([kind, renderer]) => [kind, renderer, renderer.find()]);
      const pending = kinds.flatMap(([, , found]) => found.filter(({ state }) => state === "undrawn"));
      const patience = kinds.map(([kind, renderer, found]) => {
        const isShort = found.filter(({ state }) => state === "drawn").length < (expected[kind] ?? 0);
        if (!isShort && !found.some(({ state }) => state === "undrawn")) return 0;
        return hasGlobal(renderer.library) ? PATIENCE.library : PATIENCE.none;
      });
      const progress = `${pending.length} ${document.scripts.length}`;
      const isBusy = kinds.some(([, renderer]) => renderer.isBusy());
      if (isBusy || progress !== wait.progress) Object.assign(wait, { progress, idle: 0 });
      if (wait.polls++ >= MAX_POLLS || (wait.idle++ >= Math.max(...patience) && !isBusy)) return kinds.flatMap(describe);
      if (pending.length && wait.idle % SCROLL_EVERY === SCROLL_EVERY - 1) {
        trivet.bringIntoView(pending[wait.scrolls++ % pending.length].element);
      }
      await trivet.pause(POLL_MS);
    }
    return null;
  };
})();
