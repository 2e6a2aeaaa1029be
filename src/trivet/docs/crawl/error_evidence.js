// Notes, for each uncaught error, the failed request that it was handling and the scripts that were missing.
(() => {
  const trivet = globalThis.__trivet;
  const MAX_ERRORS = 500;
  const MICROTASKS = 30; // enough for a rejection to pass down a chain of handlers
  const schedule = setTimeout.bind(window);
  const reject = Promise.reject.bind(Promise);
  const missingScripts = (trivet.missingScripts = []);
  trivet.errorEvidence = [];
  try {
    trivet.errorEvidence = (top.opener?.top ?? top).__trivet.errorEvidence;
  } catch {} // it has another origin

  // Rejections are reported later, but in order. So two of our own mark those of one failure.
  const marks = new WeakMap();
  const handling = { error: "", unhandledrejection: "" };
  function mark(url) {
    handling.error = url;
    marks.set(reject(), url);
  }

  function whileDispatching(event, url) {
    mark(url);
    const close = () => handling.error === url && mark("");
    event.target.addEventListener(event.type, close, { once: true });
    schedule(close); // a listener may have stopped the event
  }

  function note(type, thrown) {
    // The error of a script from another origin is hidden from the page, and has no message here.
    const message = thrown?.message ?? (thrown instanceof Object ? thrown.constructor?.name : thrown) ?? "";
    const evidence = { message: String(message).toWellFormed(), failed_request: handling[type], missing_scripts: [...missingScripts] };
    if (trivet.errorEvidence.length < MAX_ERRORS) trivet.errorEvidence.push(evidence);
  }

  addEventListener("error", (event) => {
    const { target } = event;
    if (target === window) return note("error", event.error);
    const url = target.currentSrc || target.src || target.href;
    if (typeof url !== "string") return;
    if (target.localName === "script" && !target.async && target.type !== "module") missingScripts.push(url);
    whileDispatching(event, url);
  }, true);

  addEventListener("unhandledrejection", (event) => {
    if (!marks.has(event.promise)) return note(event.type, event.reason);
    handling.unhandledrejection = marks.get(event.promise);
    event.preventDefault();
    event.stopImmediatePropagation();
  }, true);

  const { URL } = globalThis; // a page may have a variable of this name
  const urlOf = (to) => URL.parse(to?.url ?? to, document.baseURI)?.href ?? "";

  window.fetch = new Proxy(fetch, {
    apply: (target, self, args) =>
      Reflect.apply(target, self, args).catch((error) => {
        mark(urlOf(args[0]));
        const closeAfter = (turns) => (turns ? queueMicrotask(() => closeAfter(turns - 1)) : mark(""));
        closeAfter(MICROTASKS);
        throw error;
      }),
  });

  const requested = new WeakMap();
  function onRequestEnded(event) {
    if (this.readyState === XMLHttpRequest.DONE && !this.status) whileDispatching(event, requested.get(this));
  }
  XMLHttpRequest.prototype.open = new Proxy(XMLHttpRequest.prototype.open, {
    apply(target, request, args) {
      requested.set(request, urlOf(args[1]));
      for (const type of ["readystatechange", "error", "loadend"]) request.addEventListener(type, onRequestEnded, true);
      return Reflect.apply(target, request, args);
    },
  });
})();
