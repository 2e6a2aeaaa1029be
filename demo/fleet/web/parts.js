// The pieces that pages are made of.
import { path } from "./api.js";
import { h } from "./dom.js";

const TONES = {
  good: ["healthy", "declared and observed", "accepted", "acknowledged", "added"],
  warn: ["degraded", "observed only", "unknown provider", "warning"],
  bad: ["unhealthy", "critical", "removed"],
};

export const address = (...parts) => `#${path(...parts)}`;
export const link = (section, { key, name }) => h("a", { href: address(section, key) }, name);
export const button = (text, href) => h("a", { class: "button", href }, text);
export const muted = (...text) => h("p", { class: "muted" }, text);
export const columns = (...cards) => h("div", { class: "columns" }, cards);
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function badge(text) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(text)) ?? "";
  return h("span", { class: `badge ${tone}` }, text[0].toUpperCase() + text.slice(1));
}

export function heading(title, { trail, status, summary } = {}) {
  return h("div", {},
    trail && h("nav", { "aria-label": "Breadcrumb" }, trail),
    h("div", { class: "title" }, h("h1", { tabindex: -1 }, title), status),
    summary && muted(summary));
}

export const up = (text, section) => h("a", { href: address(section) }, text);

export function card(title, ...content) {
  return h("section", { class: "card", "aria-label": title }, h("h2", {}, title), content);
}

export function details(values, look = "details") {
  return h("dl", { class: look }, Object.entries(values).map(
    ([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))));
}

// `describe` gives an item's [title, status, note].
export function rows(items, whenEmpty, describe) {
  if (!items.length) return muted(whenEmpty);
  return h("ul", { class: "rows" }, items.map(describe).map(
    ([title, status, note]) => h("li", {}, h("div", {}, title, note && muted(note)), status)));
}

// `cells` maps each column's title to a function of the item. Phones leave out `wideOnly`.
export function table(items, cells, wideOnly = []) {
  const row = (tag, content) => h("tr", {}, Object.keys(cells).map(
    (title) => h(tag, wideOnly.includes(title) ? { class: "wide-only" } : {}, content(title))));
  return h("table", {},
    h("thead", {}, row("th", (title) => title)),
    h("tbody", {}, items.map((item) => row("td", (title) => cells[title](item)))));
}

export function field(label, control, hint) {
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h("div", { class: "field" },
    h("label", { for: control.id }, label),
    hint && h("p", { id: `${control.id}-hint`, class: "muted" }, hint),
    control);
}

export function day(date) {
  if (!date) return "Unknown";
  return new Date(date).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}

// Puts a page's own state in its address, so that it survives a reload and can be shared.
export function remember(name, value) {
  const query = value ? `?${new URLSearchParams({ [name]: value })}` : "";
  history.replaceState(history.state, "", location.hash.split("?")[0] + query);
}
