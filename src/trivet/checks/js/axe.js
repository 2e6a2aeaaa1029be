// Installs Trivet's copy of axe-core, without disturbing one that the page may have.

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
