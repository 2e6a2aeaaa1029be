// Reports the connections that Chromium drops, or only prepares, before a proxy can see them.
(() => {
  const log = console.debug.bind(console);
  const report = (url, kind) => log(`trivet-attempt ${JSON.stringify([String(url), kind])}`);

  const observeConstructor = (name, observe) => {
    if (!globalThis[name]) return;
    const observed = new Proxy(globalThis[name], {
      construct(target, args, newTarget) {
        const instance = Reflect.construct(target, args, newTarget);
        observe(...args);
        return instance;
      },
    });
    globalThis[name] = observed.prototype.constructor = observed;
  };

  const observeMethod = (owner, name, observe) => {
    if (!owner?.[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply(target, self, args) {
        const result = Reflect.apply(target, self, args);
        observe.apply(self, args);
        return result;
      },
    });
  };

  const reportIceServers = (configuration) => {
    for (const server of configuration?.iceServers ?? [])
      for (const url of [server.urls].flat()) report(String(url).replace(":", "://"), "webrtc");
  };
  const reportPeers = (text) => {
    for (const [, host, port] of (text ?? "").matchAll(/candidate:(?:\S+ ){4}(\S+) (\d+) typ/g))
      report(`stun://${host.includes(":") ? `[${host}]` : host}:${port}`, "webrtc");
  };
  const peerConnection = globalThis.RTCPeerConnection?.prototype;
  observeMethod(peerConnection, "setConfiguration", reportIceServers);
  observeMethod(peerConnection, "addIceCandidate", (peer) => reportPeers(peer?.candidate));
  observeMethod(peerConnection, "setRemoteDescription", (offer) => reportPeers(offer?.sdp));
  observeConstructor("webkitRTCPeerConnection", reportIceServers);
  observeConstructor("RTCPeerConnection", reportIceServers);

  // A request sent as the page closes may not reach the proxy before its context is gone.
  const urlOf = (to) => URL.parse(to?.url ?? to, document.baseURI);
  const reportTarget = (to) => report(urlOf(to), "fetch");
  const reportIfClosing = (to) => {
    if (!["pagehide", "unload", "visibilitychange"].includes(window.event?.type)) return;
    reportTarget(to);
    globalThis.__trivet?.onLastRequest?.(urlOf(to));
  };
  observeMethod(globalThis, "fetch", reportIfClosing);
  observeMethod(Navigator.prototype, "sendBeacon", reportIfClosing);
  observeMethod(globalThis, "fetchLater", reportTarget);
  const imageSource = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  observeMethod(imageSource, "set", reportIfClosing);
  Object.defineProperty(HTMLImageElement.prototype, "src", imageSource);
  const opened = new WeakMap();
  observeMethod(XMLHttpRequest.prototype, "open", function (method, to) {
    opened.set(this, to);
  });
  observeMethod(XMLHttpRequest.prototype, "send", function () {
    reportIfClosing(opened.get(this));
  });

  // Watching elements would slow a page down, so it begins only as the page is hidden.
  const LOADERS = "img[src], script[src], iframe[src], video[src], audio[src], link[rel~=stylesheet], link[rel~=prefetch]";
  let isWatchingElements = false;
  function watchElements() {
    if (isWatchingElements) return;
    isWatchingElements = true;
    observeMethod(Element.prototype, "setAttribute", function (name, to) {
      if (this.localName === "img" && /^src$/i.test(name)) reportIfClosing(to);
    });
    new MutationObserver((changes) => {
      for (const { type, target, addedNodes } of changes) {
        const added = [...addedNodes].flatMap((node) => [node, ...(node.querySelectorAll?.(LOADERS) ?? [])]);
        for (const element of type === "attributes" ? [target] : added)
          if (element.matches?.(LOADERS)) reportIfClosing(element.src ?? element.href);
      }
    }).observe(document, { childList: true, subtree: true, attributeFilter: ["src", "href"] });
  }
  for (const type of ["pagehide", "visibilitychange"]) addEventListener(type, watchElements, true);

  const links = document.getElementsByTagName("link");
  const reported = new Set();
  new MutationObserver(() => {
    for (const link of links) {
      if (!/\b(preconnect|dns-prefetch)\b/i.test(link.rel) || reported.has(link.href)) continue;
      reported.add(link.href);
      report(link.href, "preconnect");
    }
  }).observe(document, { childList: true, subtree: true });
})();
