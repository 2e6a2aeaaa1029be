// Trivet's own copy of axe-core, kept apart from any that the page has.

const AXE = Symbol.for("trivet.axe");
const hasAxe = () => AXE in window;

function installAxe(load) {
  const pagesOwn = Object.getOwnPropertyDescriptor(window, "axe");
  // axe yields between rules. Timers never fire in a sandboxed frame or under a paused clock.
  const defer = (work, delay) => (delay ? setTimeout(work, delay) : void Promise.resolve().then(work));
  load(undefined, undefined, defer);
  window[AXE] = window.axe;
  delete window.axe;
  if (pagesOwn) Object.defineProperty(window, "axe", pagesOwn);
}
