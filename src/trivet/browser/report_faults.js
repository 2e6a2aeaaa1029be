// Reports the faults that fire only an event in the page, and what Playwright omits of an error.
// On a healthy page, it logs nothing but the start of a download or a worklet.
(() => {
  const log = console.debug.bind(console);
  const { stringify } = JSON;
  const report = (kind, facts) => log(`trivet-fault ${stringify({ kind, ...facts })}`);
  const reportUnusable = (url, type, reason) => report("unusable", { url: String(url), type, reason });

  function summary(value, depth = 2) {
    if (typeof value === "bigint") return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Error) return String(value);
    if (value instanceof Event) return { type: value.type, target: value.target?.src || value.target?.url };
    if (!depth) return "…";
    const entries = Object.entries(value).slice(0, 20);
    return Object.fromEntries(entries.map(([key, one]) => [key, summary(one, depth - 1)]));
  }

  function reportThrown(value, place) {
    const isObject = typeof value === "object" && value !== null;
    if (value instanceof Error) {
      if (place && !/:\d+:\d+/.test(value.stack)) report("thrown", { text: value.message, place });
    } else if (isObject) {
      report("thrown", { text: value.constructor?.name ?? "Object", place, content: stringify(summary(value)) });
    } else if (place && value !== null) {
      report("thrown", { text: String(value), place });
    }
  }

  // Some builds of Chromium lack the patented codecs, which is no fault of the file.
  const lacksCodecFor = (media, url) =>
    /\.(mp4|m4[av]|mov|aac|m3u8)$/i.test(URL.parse(url)?.pathname) &&
    !media.canPlayType('video/mp4; codecs="avc1.42E01E"');

  function reportInline(image, url) {
    const isPlaceholder = /^[^,]*,($|R0lGODlhAQAB)/.test(url) || Object.keys(image.dataset).some((name) => /src|lazy|orig/i.test(name));
    // It may be the preview of a file that the test made up.
    if (!isPlaceholder && !document.querySelector("input[type=file]")) reportUnusable(url.slice(0, 80), "image", "it cannot be decoded");
  }

  function reportElement(element) {
    const url = element.currentSrc || element.src;
    const isPlaceholder = /^\s*(#|$)/.test(element.getAttribute("src") ?? "") && !element.srcset;
    if (element.localName === "img" && /^(data|blob):/.test(url)) return reportInline(element, url);
    // Playwright hides the requests for a favicon, and aborts them once a test has a route.
    if (!/^https?:/.test(url) || isPlaceholder || url.endsWith("/favicon.ico")) return;
    if (element.localName === "img") return reportUnusable(url, "image", "it cannot be decoded");
    const media = element.closest("video, audio");
    if (!media || element.localName === "track" || lacksCodecFor(media, url)) return;
    const isSkipped = element.type && !media.canPlayType(element.type);
    const isForOtherScreens = element.media && !matchMedia(element.media).matches;
    if (!isSkipped && !isForOtherScreens) reportUnusable(url, "media", "it cannot be decoded");
  }

  const placeOf = ({ filename, lineno, colno }) => (lineno ? `${filename}:${lineno}:${colno}` : "");

  const { setTimeout } = globalThis; // before a test's clock replaces it
  const describe = (error) => ({ text: `${error.name}: ${error.message}`, stack: `${error.stack}`, at: Date.now() });

  function onError(event) {
    if (event.target instanceof Element) return reportElement(event.target);
    const error = event.error ?? event.reason;
    reportThrown(error, placeOf(event));
    if (!(error instanceof Error)) return;
    const facts = describe(error);
    setTimeout(() => event.defaultPrevented && report("silenced", facts));
  }

  function onViolation({ disposition, effectiveDirective, blockedURI, sourceFile, lineNumber }) {
    if (disposition !== "enforce") return;
    const place = sourceFile && `${sourceFile}:${lineNumber}`;
    report("violation", { directive: effectiveDirective, refused: blockedURI, place });
  }

  // What the page logs after a click is no reaction to a request that had failed well before it.
  function onInput({ type, key, timeStamp }) {
    if (type === "keydown" && key !== "Enter") return;
    const isAskedByScript = ({ initiatorType }) => ["fetch", "xmlhttprequest"].includes(initiatorType);
    const hasFailed = ({ responseStatus }) => responseStatus >= 400 || responseStatus === 0;
    const latest = performance.getEntriesByType("resource").filter(isAskedByScript).findLast(hasFailed);
    if (latest?.responseEnd < timeStamp - 30 && latest !== reportedFailure) {
      reportedFailure = latest;
      report("input");
    }
  }
  let reportedFailure;

  const safely = (listener) => (event) => {
    try {
      if (event.isTrusted) listener(event);
    } catch {} // a thrown object may have a getter that throws
  };
  const listeners = Object.entries({
    error: safely(onError),
    unhandledrejection: safely(onError),
    securitypolicyviolation: safely(onViolation),
    pointerdown: safely(onInput),
    keydown: safely(onInput),
  });
  const listen = () => listeners.forEach(([type, listener]) => addEventListener(type, listener, true));
  listen();
  // `document.open`, which `set_content` calls, removes the window's listeners.
  new MutationObserver(listen).observe(document, { childList: true });

  // The window does not hear of an element in a shadow root or outside the document.
  function watch(target) {
    target.addEventListener("error", safely((event) => reportElement(event.target)), true);
    return target;
  }
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply: (...call) => watch(Reflect.apply(...call)),
  });
  globalThis.Audio = new Proxy(Audio, { construct: (...call) => watch(Reflect.construct(...call)) });

  // Playwright tells of a download only once it has a response, and of its request never.
  globalThis.navigation?.addEventListener("navigate", ({ downloadRequest }) => {
    if (typeof downloadRequest === "string") report("download");
  });

  // The system's Firefox gives Playwright a logged exception without its class and its text.
  if ("mozInnerScreenX" in globalThis)
    console.error = new Proxy(console.error, {
      apply(target, self, args) {
        const error = args.find((one) => one instanceof Error);
        if (error) report("logged", describe(error));
        return Reflect.apply(target, self, args);
      },
    });

  function onWorkerError(event) {
    const text = event.message.replace(/^Uncaught /, ""); // it comes without its object
    reportThrown(text, placeOf(event));
    report("worker-error", { text });
    setTimeout(() => event.defaultPrevented && report("worker-error-handled", { text }));
  }

  for (const name of ["Worker", "SharedWorker"]) {
    if (!globalThis[name]) continue;
    const observed = new Proxy(globalThis[name], {
      construct(target, args, newTarget) {
        const worker = Reflect.construct(target, args, newTarget);
        const url = URL.parse(args[0], document.baseURI);
        worker.addEventListener("error", (event) => {
          if (event instanceof ErrorEvent) onWorkerError(event);
          else if (navigator.onLine) report("no-worker", { url });
        });
        return worker;
      },
    });
    globalThis[name] = observed.prototype.constructor = observed;
  }

  const worklet = globalThis.Worklet?.prototype;
  if (worklet)
    worklet.addModule = new Proxy(worklet.addModule, {
      apply(target, self, args) {
        report("worklet", { url: URL.parse(args[0], document.baseURI) });
        return Reflect.apply(target, self, args);
      },
    });

  const container = globalThis.ServiceWorkerContainer?.prototype;
  if (!container) return;
  container.register = new Proxy(container.register, {
    apply(target, self, args) {
      const url = URL.parse(args[0], document.baseURI);
      const onRegistered = (registration) => {
        const worker = registration.installing;
        const onChange = () => {
          if (worker.state === "redundant") reportUnusable(url, "worker", "its service worker failed to install");
        };
        worker?.addEventListener("statechange", onChange, { once: true });
        return registration;
      };
      return Reflect.apply(target, self, args).then(onRegistered, (error) => {
        if (error.name !== "AbortError") reportUnusable(url, "worker", error.message.replace(/^.*'\): /, ""));
        throw error;
      });
    },
  });
})();
