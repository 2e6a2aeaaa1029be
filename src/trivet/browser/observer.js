// Reports the attempts that Chromium drops before any proxy could see them.
(() => {
  const log = console.debug.bind(console);
  const report = (url, kind) => log(`trivet-attempt ${JSON.stringify([String(url), kind])}`);

  const reportIceServers = (configuration) => {
    for (const server of configuration?.iceServers ?? [])
      for (const url of [server.urls].flat()) report(String(url).replace(":", "://"), "webrtc");
  };

  const observeConstructor = (name, observe) => {
    if (!globalThis[name]) return;
    globalThis[name] = new Proxy(globalThis[name], {
      construct(target, args, newTarget) {
        const made = Reflect.construct(target, args, newTarget);
        observe(...args);
        return made;
      },
    });
  };

  observeConstructor("RTCPeerConnection", reportIceServers);
  observeConstructor("webkitRTCPeerConnection", reportIceServers);
})();
