// Searches and filters the entries, keeps that state in the URL, and follows links to an entry.
document.documentElement.classList.add("loading");
addEventListener("DOMContentLoaded", () => {
  document.documentElement.classList.remove("loading");
  const form = document.querySelector(".filters");
  if (!form) return;
  const PAGE = 25;
  const fields = [...form.querySelectorAll("[name]")];
  const lists = [...document.querySelectorAll("[data-list]")].map((section) => ({
    section,
    entries: [...section.querySelectorAll(".entry")],
    more: section.querySelector(".more"),
    fold: section.querySelector(".fold"),
    limit: PAGE,
  }));
  const texts = new Map();
  const textOf = (entry) => {
    if (!texts.has(entry)) {
      const parts = entry.querySelectorAll("h3, .where, pre, li, dd, .hint, .excerpt, figcaption");
      texts.set(entry, [...parts].map((part) => part.textContent).join("\n").toLowerCase());
    }
    return texts.get(entry);
  };

  function matcher() {
    const phrases = [...form.q.value.toLowerCase().matchAll(/"([^"]+)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
    const chosen = fields.filter(({ name, value }) => name !== "q" && value);
    return (entry) =>
      chosen.every(({ name, value }) => entry.dataset[name].split("\n").includes(value)) &&
      phrases.every((phrase) => textOf(entry).includes(phrase));
  }

  // Only a page of each list is laid out, which keeps thousands of entries quick.
  function draw(linked) {
    const matches = matcher();
    const isFiltered = fields.some(({ value }) => value.trim());
    let total = 0;
    for (const { section, entries, more, limit } of lists) {
      let found = 0;
      let shown = 0;
      for (const entry of entries) {
        const isShown = matches(entry) && (++found <= limit || entry === linked);
        shown += isShown;
        if (entry.hidden === isShown) entry.hidden = !isShown;
      }
      const all = entries.length.toLocaleString("en");
      section.hidden = !found;
      section.querySelector(".count").textContent = isFiltered ? `${found.toLocaleString("en")} of ${all}` : all;
      more.hidden = shown === found;
      more.textContent = `Show more (${(found - shown).toLocaleString("en")} left)`;
      total += found;
    }
    for (const section of document.querySelectorAll("[data-unfiltered]")) section.hidden = isFiltered;
    for (const link of document.querySelectorAll(".counts a")) {
      link.ariaCurrent = link.dataset.outcome === form.outcome?.value ? "true" : null;
    }
    form.querySelector("[type=reset]").hidden = !isFiltered;
    const status = total ? `${total.toLocaleString("en")} ${total === 1 ? "match" : "matches"}` : "Nothing matches.";
    form.querySelector("output").value = isFiltered ? status : "";
    return isFiltered;
  }

  function refilter() {
    for (const list of lists) list.limit = PAGE;
    const isFiltered = draw();
    for (const { fold } of lists) if (fold) fold.open = isFiltered;
    const causes = document.querySelectorAll(".entry[id^=finding]:not([hidden])");
    if (isFiltered && causes.length === 1) causes[0].firstElementChild.open = true;
  }

  // Other parameters stay, since a CI server's URL may need them.
  function store(hash = "") {
    const url = new URL(location.href);
    for (const { name, value } of fields) value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
    url.hash = hash;
    history.replaceState(null, "", url);
  }

  function clear() {
    for (const field of fields) field.value = "";
    refilter();
  }

  function followLink() {
    const target = document.getElementById(location.hash.slice(1));
    if (!target) return;
    const isEntry = target.matches(".entry");
    if (isEntry ? !matcher()(target) : target.closest("[hidden]")) {
      clear();
      store(location.hash);
    }
    draw(target);
    for (const details of [target.closest(".fold"), isEntry && target.firstElementChild]) if (details) details.open = true;
    target.scrollIntoView();
    if (isEntry) target.querySelector("summary").focus({ preventScroll: true });
  }

  function restore() {
    const parameters = new URLSearchParams(location.search);
    for (const field of fields) {
      const value = parameters.get(field.name) ?? "";
      // A link from another run may name a value that this one lacks. Nothing matches it.
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      field.value = value;
    }
    refilter();
    followLink();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => (refilter(), store()));
  form.addEventListener("reset", () => (clear(), store(), form.q.focus()));
  for (const link of document.querySelectorAll(".counts a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      form.outcome.value = link.ariaCurrent ? "" : link.dataset.outcome;
      form.dispatchEvent(new Event("input"));
    });
  }
  for (const list of lists) {
    list.more.addEventListener("click", () => {
      const next = list.entries.filter(matcher())[list.limit];
      list.limit *= 4;
      draw();
      next.querySelector("summary").focus();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    form.q.focus();
  });
  // Following a link to the fragment that the URL already has fires no event.
  document.addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && followLink());
  addEventListener("popstate", restore);
  form.hidden = false;
  restore();
});
