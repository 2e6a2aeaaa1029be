// The theme starts the same search worker on every page, which takes a tenth of the load time.
// Only the home page and the check of the search run it, and the others get a stub.
// A missing worker file is still requested.
({ page, workers }) => {
  if (location.href === page || location.search) return;
  window.Worker = new Proxy(Worker, {
    construct(target, args, newTarget) {
      if (!workers.includes(URL.parse(args[0], document.baseURI)?.href)) return Reflect.construct(target, args, newTarget);
      return Object.assign(new EventTarget(), { postMessage() {}, terminate() {} });
    },
  });
}
