// Runs in each scanned page: clears storage, waits for diagrams and timers, and clicks links.
(() => {
  if (window !== top) return;
  const trivet = globalThis.__trivet;
  const IDLE_TIMEOUT = 5500; // how long to wait for a diagram that makes no progress
  const SCROLL_AFTER = 300;
  const POLL_LENGTH = 1500;
  const schedule = setTimeout.bind(window);
  const now = performance.now.bind(performance);
  const pause = (ms) => new Promise((resolve) => schedule(resolve, ms));
  const navigationEntry = performance.getEntriesByType("navigation")[0];

  // Chromium drops what a page logs as another replaces it, so its last requests go by storage.
  const LAST_REQUESTS = "trivet last requests";
  const previousRequests = [];
  trivet.onLastRequest = (url) => (sessionStorage[LAST_REQUESTS] = `${sessionStorage[LAST_REQUESTS] ?? ""}${url}\n`);

  // The tab is reused, and the previous page may have written to these as it unloaded.
  if (!document.referrer && navigationEntry?.type !== "reload" && location.protocol === "http:") {
    previousRequests.push(...(sessionStorage[LAST_REQUESTS]?.split("\n") ?? []));
    localStorage.clear();
    sessionStorage.clear();
    window.name = "";
  }

  // A timer may still throw or add a diagram, so the page is not finished while one is pending.
  const timers = new Map();
  const fired = new Map();
  window.setTimeout = new Proxy(setTimeout, {
    apply(target, self, [callback, delay, ...rest]) {
      if (typeof callback !== "function" || delay > IDLE_TIMEOUT) return schedule(callback, delay, ...rest);
      const text = String(callback);
      const key = `${/mermaid/i.test(text) ? "!" : ""}${delay | 0} ${text.length} ${text.slice(0, 120)}`;
      const fire = () => {
        if (!timers.delete(id)) return;
        fired.set(key, (fired.get(key) ?? 0) + 1);
        callback.apply(window, rest);
      };
      const id = schedule(fire, delay);
      timers.set(id, { key, fire, delay: delay | 0, due: now() + (delay | 0) });
      return id;
    },
  });
  // An interval never ends, so only its first ticks are awaited.
  window.setInterval = new Proxy(setInterval, {
    apply(target, self, [callback, delay, ...rest]) {
      // RxJS makes an interval of every delay, and Material's menus have some on every page.
      const isIgnored = typeof callback !== "function" || /^bound (flush)?$/.test(callback.name);
      if (isIgnored || delay > IDLE_TIMEOUT) return target.call(window, callback, delay, ...rest);
      const key = `!${delay | 0} ${String(callback).slice(0, 120)}`;
      const tick = () => {
        fired.set(key, (fired.get(key) ?? 0) + 1);
        if (!trivet.isWorthAwaiting(delay | 0, fired.get(key))) timers.delete(id);
        callback.apply(window, rest);
      };
      const fire = () => {
        if (!timers.has(id)) return;
        schedule(fire);
        tick();
      };
      const id = target.call(window, tick, delay);
      timers.set(id, { key, fire, delay: delay | 0, due: now() + (delay | 0), isInterval: true });
      return id;
    },
  });
  for (const name of ["clearTimeout", "clearInterval"]) {
    window[name] = new Proxy(window[name], {
      apply: (target, self, [id]) => (timers.delete(id), target.call(window, id)),
    });
  }
  let thrown = 0;
  for (const type of ["error", "unhandledrejection"]) addEventListener(type, () => thrown++, true);
  const effects = (found) => `${thrown} ${found.length} ${found.filter(isPending).length}`;

  const loaded = new Promise((resolve) => addEventListener("load", () => schedule(resolve), { once: true }));
  const isPending = ({ state, isProvisional }) => isProvisional || (state !== "drawn" && state !== "refused");

  // Some sites draw a diagram only once a reader has opened its tab and scrolled to it.
  function bringIntoView(element) {
    for (const ancestor of [...trivet.ancestors(element)].reverse()) {
      if (ancestor.localName === "details") ancestor.open = true;
      if (ancestor.checkVisibility()) continue;
      if (ancestor.matches(".tabbed-block")) {
        const index = [...ancestor.parentElement.children].indexOf(ancestor);
        ancestor.closest(".tabbed-set")?.querySelectorAll(":scope > input")[index]?.click();
      } else if (ancestor.role === "tabpanel") {
        document.getElementById(ancestor.getAttribute("aria-labelledby"))?.click();
      }
    }
    element.scrollIntoView({ block: "center", behavior: "instant" });
  }

  Object.assign(trivet, { pause, bringIntoView });

  function scriptsOf(found) {
    const scripts = [...document.scripts]
      .filter(({ type }) => !/json/.test(type))
      .map(({ src, text }) => src || text.replace(/(["'])[./]+\1|(\.\.\/)+/g, ""));
    const containers = found.map(({ element }) => trivet.sources.get(element)?.tag);
    return JSON.stringify([...new Set([...scripts, ...containers])].sort());
  }

  function isInstant() {
    try {
      return JSON.parse(document.getElementById("__config").textContent).features.includes("navigation.instant");
    } catch {
      return false;
    }
  }

  // Whether only code blocks are pending, and nothing on the page is likely to draw them.
  const isPlainCode = (pending) =>
    pending.length &&
    pending.every(({ state }) => state === "code") &&
    [...timers.values()].every(({ isInterval }) => isInterval) &&
    !globalThis.mermaid?.render &&
    ![...document.scripts].some(({ src, text }) => /mermaid/i.test(src + text));

  const mermaidModule = () =>
    performance
      .getEntriesByType("resource")
      .map(({ name }) => name)
      .find((name) => /mermaid[^/]*\.mjs|mermaid(@[^/]+)?(\/\+esm)?$/.test(name));
  // A module's `render` cannot be wrapped, so only the declarations say that a diagram is to come.
  const mayBeRendering = (found, declared) => found.length < declared && mermaidModule();

  // No event tells that a script which was imported, or added late, has been compiled and has run.
  const hasRun = new Set();
  document.addEventListener("load", ({ target }) => hasRun.add(target.src), true);
  async function letImportsRun() {
    const fetched = performance.getEntriesByType("resource").filter(({ initiatorType, name }) => initiatorType === "script" && !hasRun.has(name));
    for (const { name } of fetched) hasRun.add(name);
    if (fetched.length) await new Promise((resolve) => trivet.whenIdle(resolve, { timeout: 1000 }));
  }

  let wait;
  // While the page is still busy, this returns null after each poll, which resets the watchdog.
  trivet.settle = async ({ fences, atLeast, declared, idleTimers, intervals }) => {
    await loaded;
    await letImportsRun();
    if (!(await trivet.waitForRouter())) return null;
    const lazy = [...document.querySelectorAll("img[loading=lazy], iframe[loading=lazy]")];
    for (const element of lazy) element.loading = "eager";
    await Promise.allSettled(lazy.map((element) => element.decode?.()));
    const started = now();
    wait ??= { done: 0, scrolls: 0, timers: new Set() };
    wait.since ??= started;
    for (let found; ; await pause(now() - wait.since < 500 ? 8 : 50)) {
      if (trivet.drawing && now() - started < POLL_LENGTH) continue;
      found = trivet.find(fences);
      const pending = found.filter(isPending);
      if (found.length - pending.length > wait.done) {
        Object.assign(wait, { since: now(), done: found.length - pending.length });
        if (now() - started > POLL_LENGTH) return null;
      }
      const idle = now() - wait.since;
      const isBusy = trivet.drawing || pending.some(({ state }) => state === "drawing");
      if (idle < (isBusy ? IDLE_TIMEOUT * 3 : isPlainCode(pending) ? IDLE_TIMEOUT / 4 : IDLE_TIMEOUT)) {
        if (pending.length && !isBusy && idle > SCROLL_AFTER) bringIntoView(pending[(wait.scrolls++ >> 3) % pending.length].element);
        if (pending.length || found.length < atLeast || mayBeRendering(found, declared)) {
          if (isBusy || now() - started < POLL_LENGTH) continue;
          return null;
        }
      }
      if (trivet.isWorking()) {
        if (now() - started < POLL_LENGTH) continue;
        return null;
      }
      if (idle < IDLE_TIMEOUT && !pending.length) {
        const set = [...timers.values()].filter(({ key, delay, isInterval }) => trivet.isWorthAwaiting(delay, fired.get(key)) && !(isInterval && intervals === "ignore"));
        if (set.length) {
          wait.before ??= effects(found);
          set.forEach(({ key }) => wait.timers.add(key));
          // Timers that had no effect on an earlier page are fired early, in order. So are intervals.
          const mayHurry = ({ key, isInterval }) => (isInterval ? intervals === "hurry" : idleTimers.includes(key));
          if (found.length >= fences.length && set.every(mayHurry)) {
            wait.fastForwarded = true;
            schedule(set.sort((a, b) => a.due - b.due)[0].fire);
          }
          if (now() - started < POLL_LENGTH) continue;
          return null;
        }
      }
      trivet.found = found;
      // A response that is still to come may set timers, which then get their full time.
      if (!pending.length && found.length >= Math.max(atLeast, declared)) wait.since = undefined;
      return {
        timers: [...wait.timers].filter((key) => key[0] !== "!"),
        timers_had_effect: wait.before !== effects(found),
        fast_forwarded: !!wait.fastForwarded,
      };
    }
  };

  trivet.observe = async (options) => {
    const settled = await trivet.settle(options);
    const drawings = settled && (await trivet.drawings(options.drawn));
    if (!drawings) return null;
    const { found } = trivet;
    const module = mermaidModule();
    await trivet.explain(found, module);
    await pause(0); // a rejection is reported a task later
    return {
      ...settled,
      ...trivet.readLinks(),
      prose: trivet.readProse(),
      arrived_at: navigationEntry?.name ?? location.href,
      previous_requests: previousRequests,
      evidence: trivet.errorEvidence,
      missing_scripts: trivet.missingScripts,
      overdue_bodies: trivet.overdueBodies(),
      workers: trivet.workers(),
      diagrams: found.map(trivet.describe),
      drawings,
      may_draw_more: !!module && found.length >= options.declared,
      is_instant: isInstant() || trivet.hasRouter(),
      scripts: scriptsOf(found),
    };
  };

  // Returns "replaced" if the theme replaced the content without a full load, "ignored" if it left
  // the click to the browser, and "stuck" if it took the click and showed nothing new.
  trivet.clickLink = async (url) => {
    wait = undefined;
    if (trivet.hasRouter()) return (await trivet.routeTo(url)) ? "replaced" : "stuck";
    const content = document.querySelector("[data-md-component=container]") ?? document.body;
    const link =
      [...document.links].find((a) => !a.target && a.href === url) ??
      content.appendChild(Object.assign(document.createElement("a"), { href: url }));
    const from = location.pathname;
    let isIntercepted = false;
    const stayHere = (event) => {
      isIntercepted = event.defaultPrevented;
      event.preventDefault();
    };
    addEventListener("click", stayHere);
    // The theme intercepts clicks only after it has read the sitemap, and does not signal when.
    for (let tries = 0; !isIntercepted && location.pathname === from; tries++) {
      if (tries > 40) return "ignored";
      link.click();
      if (!isIntercepted) await pause(50);
    }
    for (const started = now(); content.isConnected && now() - started < IDLE_TIMEOUT * 3; ) await pause(8);
    removeEventListener("click", stayHere);
    return content.isConnected ? "stuck" : "replaced";
  };

  // Material cuts off content that is too wide. Lets it scroll, and returns whether any was cut off.
  trivet.unclip = () => {
    const [root, article] = [document.documentElement, document.querySelector("article")];
    const reach = article ? article.getBoundingClientRect().left + article.scrollWidth : 0;
    if (reach <= innerWidth + 1 || !/hidden|clip/.test(getComputedStyle(root).overflowX)) return false;
    root.style.overflowX = "auto";
    return true;
  };

  let undoReveal = [];
  // Reveals a diagram until the next call, and returns its box on the page.
  trivet.show = (index) => {
    undoReveal.forEach((step) => step());
    const element = trivet.found[index]?.element;
    undoReveal = element ? trivet.reveal(element) : [];
    if (!element?.isConnected) return null;
    element.scrollIntoView({ behavior: "instant" }); // some themes scroll a pane, not the page
    scrollTo({ top: 0, left: 0, behavior: "instant" });
    const { x, y, width, height } = element.getBoundingClientRect();
    return width >= 1 && height >= 1 && x >= 0 && y >= 0 ? { x, y, width, height: Math.min(height, 4000) } : null;
  };
})();
