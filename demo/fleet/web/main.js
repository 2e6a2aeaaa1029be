import { ApiError } from "./api.js";
import { fill, h } from "./dom.js";
import { alert, alerts } from "./pages/alerts.js";
import { documentation } from "./pages/documentation.js";
import { edge } from "./pages/edges.js";
import { graph } from "./pages/graph.js";
import { overview } from "./pages/overview.js";
import { comparison, revision, target } from "./pages/revisions.js";
import { service, services } from "./pages/services.js";
import { source, sources } from "./pages/sources.js";
import { button, heading } from "./parts.js";

// The pages by the first part of their address, with a * for each key that follows it.
const PAGES = new Map(Object.entries({
  "": overview,
  "services": services,
  "services*": service,
  "revisions*": revision,
  "targets*": target,
  "edges*": edge,
  "compare**": comparison,
  "docs*": documentation,
  "graph": graph,
  "alerts": alerts,
  "alerts*": alert,
  "sources": sources,
  "sources*": source,
}));

// The menu's entry for pages that have none of their own.
const MENU = {
  revisions: "services", targets: "services", compare: "services", docs: "services", edges: "graph",
};

const main = document.querySelector("main");
const focusHeading = (options) => main.querySelector("h1")?.focus(options);
let latestVisit = 0;
let shownEntry; // the id of the history entry whose page is on the screen

// The browser would restore a position before the page's data has come, so Fleet does it itself.
history.scrollRestoration = "manual";
function saveScroll() {
  if (shownEntry) sessionStorage.setItem(shownEntry, scrollY);
}
function restoreScroll() {
  shownEntry = history.state ?? `scroll-${Math.random()}`;
  history.replaceState(shownEntry, "");
  scrollTo(0, sessionStorage.getItem(shownEntry) ?? 0);
}

async function load(section, keys, query) {
  try {
    const page = PAGES.get(section + "*".repeat(keys.length));
    return page ? await page(...keys.map(decodeURIComponent), query) : notFound();
  } catch (error) {
    if (error.status === 404 || error instanceof URIError) return notFound();
    if (error instanceof ApiError) return unavailable(error);
    throw error;
  }
}

const notFound = () => [
  heading("Not found", { summary: "Nothing is at this address. It may have been removed." }),
  button("Go to the overview", "#/"),
];

const unavailable = (error) => [
  heading("Could not load this page"),
  h("p", { class: "notice bad", role: "alert" }, error.message),
  h("button", { type: "button", onclick: show }, "Try again"),
];

async function show(event) {
  const visit = ++latestVisit;
  const [route, query] = location.hash.slice(2).split("?");
  const [section, ...keys] = route.split("/");
  main.ariaBusy = "true";
  const content = await load(section, keys, new URLSearchParams(query));
  if (visit !== latestVisit) return;
  saveScroll();
  fill(main, content);
  restoreScroll();
  main.ariaBusy = "false";
  document.title = `${main.querySelector("h1").textContent} - Fleet`;
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === `#/${MENU[section] ?? section}` ? "page" : null;
  }
  // No document was loaded, so nothing else tells a screen reader that the page has changed.
  if (event) focusHeading({ preventScroll: true });
}

document.querySelector(".skip").addEventListener("click", () => focusHeading());
addEventListener("pagehide", saveScroll);
addEventListener("hashchange", show);
show();
