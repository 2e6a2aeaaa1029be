// Docusaurus and VitePress start an application after the page has loaded, which then routes its links.
(() => {
  if (window !== top) return;
  const trivet = globalThis.__trivet;
  const POLL_LENGTH = 1500;
  const PATIENCE = 16500;
  const now = performance.now.bind(performance);
  const idle = () => new Promise((resolve) => trivet.whenIdle(resolve, { timeout: 1000 }));

  const finished = new WeakSet();
  for (const type of ["load", "error"]) document.addEventListener(type, ({ target }) => finished.add(target), true);
  const isLoadingAChunk = () => [...document.querySelectorAll("head > script[src*='/assets/js/']")].some((script) => !finished.has(script));

  const ROUTERS = [
    {
      isUsed: () => document.getElementById("__docusaurus"),
      isBusy: () => document.documentElement.dataset.hasHydrated === "false" || isLoadingAChunk(),
    },
    {
      isUsed: () => globalThis.__VP_HASH_MAP__ && document.querySelector("script[type=module]"),
      isBusy: () => !document.getElementById("app")?.__vue_app__,
    },
  ];
  const router = () => ROUTERS.find(({ isUsed }) => isUsed());
  trivet.hasRouter = () => !!router();

  // A bundled Mermaid cannot be wrapped, but it draws in a scratch element of the body.
  const isMermaidDrawing = () =>
    [...document.querySelectorAll("body > div > svg")].some((svg) => svg.parentElement.id === `d${svg.id}` && !svg.querySelector(".error-icon"));

  let lacksItsScript = false;
  addEventListener("error", ({ target }) => (lacksItsScript ||= target.matches?.("script[defer], script[type=module]") && target.src.includes("/assets/")), true);

  let deadline;
  // Returns false if the application is still at work, and should be asked again.
  trivet.waitForRouter = async () => {
    const used = router();
    if (!used || lacksItsScript) return true;
    const started = now();
    deadline ??= started + PATIENCE;
    // One step of its work schedules the next, so it must be quiet twice in a row.
    for (let quiet = 0; quiet < 2; ) {
      if (now() > deadline && used.isBusy()) throw new Error("its application did not finish loading");
      if (now() > deadline) break;
      if (now() - started > POLL_LENGTH && !quiet) return false;
      await idle();
      quiet = used.isBusy() || isMermaidDrawing() ? 0 : quiet + 1;
    }
    return true;
  };

  // The start page may have no link to `url` that the router handles, so go there as Back does.
  trivet.routeTo = async (url) => {
    const text = () => (document.querySelector("main") ?? document.body).textContent;
    const before = text();
    history.pushState({}, "", url);
    dispatchEvent(new PopStateEvent("popstate", { state: {} }));
    for (const started = now(); text() === before && now() - started < PATIENCE; ) await idle();
    deadline = undefined;
    return text() !== before;
  };
})();
