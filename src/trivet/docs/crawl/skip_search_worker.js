// The theme starts the same search worker on every page, at a tenth of the page's cost.
// So it runs on one page, and the others get a silent one. A worker that is absent is still asked for.
({ page, workers }) => {
  if (location.href === page) return;
  window.Worker = new Proxy(Worker, {
    construct(target, args, newTarget) {
      if (!workers.includes(URL.parse(args[0], document.baseURI)?.href)) return Reflect.construct(target, args, newTarget);
      return Object.assign(new EventTarget(), { postMessage() {}, terminate() {} });
    },
  });
}
