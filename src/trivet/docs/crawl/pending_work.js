// Tracks the work that a page, a frame or a worker has begun, and whose handlers have yet to run.
(() => {
  const trivet = (globalThis.__trivet ??= {});
  if (trivet.finishWork) return;
  const PATIENCE = 5000;
  const LONGEST_TIMER = 5500;
  // A loop never ends, so the same work is awaited only this many times.
  const REPEATS = { request: 20, body: 20, idle: 20, frame: 3 };
  // A timer that is set again may be a step of some work, or a clock. So only a short run is awaited.
  trivet.isWorthAwaiting = (delay, repeats = 0) => !repeats || (repeats < 5 && (repeats + 1) * delay <= 1000);
  const { now } = Date;
  const pending = new Map();
  const counts = new Map();

  function begin(id, kind, name, delay = 0, patience = PATIENCE) {
    const key = `${kind} ${name}`;
    const repeats = counts.get(key) ?? 0;
    const isAwaited = kind === "timer" ? trivet.isWorthAwaiting(delay, repeats) : repeats < REPEATS[kind];
    if (isAwaited) pending.set(id, { kind, name, key, deadline: now() + delay + patience });
  }
  function end(id) {
    const key = pending.get(id)?.key;
    if (pending.delete(id)) counts.set(key, (counts.get(key) ?? 0) + 1);
  }

  function watchPromises(owner, names) {
    for (const name of names.filter((name) => owner?.[name])) {
      owner[name] = new Proxy(owner[name], {
        apply(target, self, args) {
          const promise = Reflect.apply(target, self, args);
          begin(promise, "body", self?.url?.split("?")[0] || name);
          // The caller gets the derived promise, so that a rejection is still unhandled.
          return promise.finally(() => end(promise));
        },
      });
    }
  }
  function watchBodies() {
    watchPromises(Response.prototype, ["json", "text", "arrayBuffer", "blob", "bytes", "formData"]);
    watchPromises(Blob.prototype, ["text", "arrayBuffer", "bytes"]);
    watchPromises(globalThis.WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"]);
  }

  // A worker may get this script before its own functions exist. They then appear on its prototype.
  const isWorker = !globalThis.document;
  const original = (name) => (isWorker ? (...args) => Object.getPrototypeOf(globalThis)[name].apply(globalThis, args) : globalThis[name].bind(globalThis));

  function watchCallbacks(kind, requestName, cancelName) {
    const [request, cancel] = [original(requestName), original(cancelName)];
    globalThis[requestName] = (callback, ...rest) => {
      const delay = kind === "timer" ? rest[0] | 0 : 0;
      if (typeof callback !== "function" || delay > LONGEST_TIMER) return request(callback, ...rest);
      const id = request((...args) => (end(kind + id), callback.apply(globalThis, args)), ...rest);
      begin(kind + id, kind, String(callback).slice(0, 200), delay);
      return id;
    };
    globalThis[cancelName] = (id) => (pending.delete(kind + id), cancel(id));
  }

  const schedule = original("setTimeout");
  // The top page has timers of its own kind, which wait_for_page.js may fire early.
  if (isWorker || window !== top || opener) watchCallbacks("timer", "setTimeout", "clearTimeout");

  trivet.pendingWork = () => [...pending.values()];
  trivet.isWorking = () => trivet.pendingWork().some(({ deadline }) => now() < deadline);
  trivet.overdueBodies = () => trivet.pendingWork().filter(({ kind, deadline }) => kind === "body" && now() >= deadline).map(({ name }) => name);

  if (isWorker) {
    const hasStarted = () => !!Object.getPrototypeOf(globalThis).setTimeout;
    // Playwright may let a worker run before this script arrives, and nothing holds a shared one back.
    // Timers are numbered from 1, which tells whether any were missed. Those get the longest wait.
    if (hasStarted() && schedule(() => {}) > 1) pending.set("missed", { kind: "timer", deadline: now() + LONGEST_TIMER });
    const fetch = original("fetch");
    globalThis.fetch = (...args) => {
      watchBodies();
      globalThis.fetch = fetch;
      return fetch(...args);
    };
    // Returns the bodies that it gave up on, or null if the worker has not started yet.
    trivet.finishWork = async () => {
      if (!hasStarted()) return null;
      for (let quiet = 0; quiet < 2; quiet = trivet.isWorking() ? 0 : quiet + 1) await new Promise((resolve) => schedule(resolve, 1));
      return trivet.overdueBodies();
    };
    return;
  }

  const { URL, origin } = globalThis; // a page may have variables of these names
  const absolute = (url) => URL.parse(url, document.baseURI)?.href ?? "";
  const before = (owner, name, listener) => {
    owner[name] = new Proxy(owner[name], {
      apply: (target, self, args) => (listener(self, ...args), Reflect.apply(target, self, args)),
    });
  };

  // The scan waits for requests itself, but may hear of one only after it has read the page.
  function beginRequest(id, url) {
    const name = absolute(url).split("?")[0];
    begin(id, "request", name, 0, name.startsWith(`${origin}/`) ? PATIENCE : 200);
  }
  window.fetch = new Proxy(fetch, {
    apply(target, self, args) {
      const promise = Reflect.apply(target, self, args);
      beginRequest(promise, args[0]?.url ?? args[0]);
      return promise.finally(() => end(promise));
    },
  });
  before(XMLHttpRequest.prototype, "open", (request, _, url) => {
    request.addEventListener("loadstart", () => beginRequest(request, url), { once: true });
    request.addEventListener("loadend", () => end(request), { once: true });
  });

  watchBodies();
  trivet.whenIdle = original("requestIdleCallback");
  watchCallbacks("idle", "requestIdleCallback", "cancelIdleCallback");
  // A frame that is out of view is not animated.
  if (window === top) watchCallbacks("frame", "requestAnimationFrame", "cancelAnimationFrame");

  const container = globalThis.ServiceWorkerContainer?.prototype;
  if (container) {
    container.register = new Proxy(container.register, {
      apply(target, self, args) {
        const promise = Reflect.apply(target, self, args);
        begin(promise, "body", absolute(args[0]));
        const endIfActive = (worker) => !/^(install|activat)ing$/.test(worker?.state) && end(promise);
        const follow = (registration) => {
          const worker = registration.installing;
          worker?.addEventListener("statechange", () => endIfActive(worker));
          endIfActive(worker);
          return registration;
        };
        return promise.then(follow, (error) => (end(promise), Promise.reject(error)));
      },
    });
  }

  for (const name of ["WebSocket", "EventSource"]) {
    globalThis[name] = new Proxy(globalThis[name], {
      construct(target, args, newTarget) {
        const connection = Reflect.construct(target, args, newTarget);
        begin(connection, "body", connection.url.split("?")[0]);
        for (const type of ["open", "error"]) connection.addEventListener(type, () => end(connection));
        return connection;
      },
    });
  }
  EventSource.prototype.close = new Proxy(EventSource.prototype.close, {
    apply: (target, source, args) => (end(source), Reflect.apply(target, source, args)),
  });

  const popups = new Map();
  window.open = new Proxy(open, {
    apply(target, self, args) {
      const popup = Reflect.apply(target, self, args);
      const url = args[0] && URL.parse(args[0], document.baseURI);
      if (popup && url?.origin === location.origin) popups.set(popup, { kind: "body", name: url.href, deadline: now() + PATIENCE });
      return popup;
    },
  });
  const readable = (read) => (other) => {
    try {
      return !other.closed && read(other);
    } catch {} // it has another origin
  };
  const isLoading = readable((popup) => popup.location.href === "about:blank" || popup.document.readyState !== "complete");
  const trackersOf = (windows) => windows.filter(readable((other) => other.__trivet.pendingWork)).map((other) => other.__trivet);
  function frames() {
    const found = [];
    while (window[found.length]) found.push(window[found.length]); // a page may have a variable named `length`
    return found;
  }
  const ownPopups = () => [...popups.keys()].filter(readable((popup) => popup.opener === window && popup.top === popup && popup !== top));
  trivet.pendingWork = () => [
    ...pending.values(),
    ...[...popups].filter(([popup]) => isLoading(popup)).map(([, work]) => work),
    ...trackersOf([...frames(), ...ownPopups()]).flatMap((other) => other.pendingWork()),
  ];

  // `activity` changes whenever a worker may have been given something to do.
  let activity = 0;
  const countActivity = () => activity++;
  const workers = new Map();
  trivet.workers = () => {
    const all = [{ activity, started: [...workers.values()] }, ...trackersOf(frames()).map((frame) => frame.workers())];
    return { activity: all.reduce((sum, one) => sum + one.activity, 0), started: all.flatMap((one) => one.started) };
  };

  for (const name of ["Worker", "SharedWorker"]) {
    globalThis[name] &&= new Proxy(globalThis[name], {
      construct(target, args, newTarget) {
        const worker = Reflect.construct(target, args, newTarget);
        const about = { script: absolute(args[0]), is_shared: !!worker.port, has_ended: false };
        workers.set(worker, about);
        (worker.port ?? worker).addEventListener("message", countActivity);
        // A plain event says that its script did not load.
        worker.addEventListener("error", (event) => void (about.has_ended ||= !(event instanceof ErrorEvent)));
        countActivity();
        return worker;
      },
    });
  }
  before(Worker.prototype, "postMessage", countActivity);
  before(Worker.prototype, "terminate", (worker) => Object.assign(workers.get(worker) ?? {}, { has_ended: true }));
})();
