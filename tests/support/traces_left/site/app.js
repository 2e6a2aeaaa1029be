// Tells all that a page could know of earlier visitors.
const events = [];
for (const type of ["mouseover", "mousemove", "keydown", "resize", "storage", "blur"])
  addEventListener(type, (event) => events.push([type, event.clientX, event.shiftKey]));

const text = (url, options) => fetch(url, options).then((got) => got.text(), () => "failed");
const wasCached = (file) => performance.getEntriesByName(new URL(file, location))[0].transferSize === 0;

async function observe() {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  return {
    cookies: [document.cookie, await text("/cookies.txt")],
    storage: [{ ...localStorage }, { ...sessionStorage }, name],
    databases: await indexedDB.databases(),
    caches: await caches.keys(),
    files: await Array.fromAsync((await navigator.storage.getDirectory()).keys()),
    buckets: await navigator.storageBuckets.keys(),
    locks: (await navigator.locks.query()).held.length,
    workers: (await navigator.serviceWorker.getRegistrations()).length,
    history: [history.length, navigation.entries().length, document.referrer, opener],
    window: [innerWidth, innerHeight, outerWidth, scrollY, document.hasFocus(), document.hidden],
    scrolled: document.querySelector("#list").scrollTop,
    pointer: [document.querySelectorAll(":hover").length, events],
    settings: [matchMedia("(prefers-color-scheme: dark)").matches, navigator.language, navigator.onLine],
    permission: (await navigator.permissions.query({ name: "geolocation" })).state,
    added: [globalThis.fromContext, globalThis.fromPage, typeof exposed],
    minute: new Date().toISOString().slice(0, 16),
    data: [await text("/price.txt"), await text("/visits.txt", { cache: "force-cache" })],
  };
}
