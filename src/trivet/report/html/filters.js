// Searches and filters the entries, keeps that state in the URL, and follows links to an entry.
document.documentElement.classList.add("loading");
addEventListener("DOMContentLoaded", () => {
  document.documentElement.classList.remove("loading");
  const linkTarget = () => document.getElementById(location.hash.slice(1));

  // An entry that is open below a link to another would be taken for that one.
  function explainAbsence() {
    const [, kind] = location.hash.match(/^#(test|finding)-/) ?? [];
    const note = document.querySelector(".absent");
    note.hidden = !kind || Boolean(linkTarget());
    if (note.hidden) return;
    const why = kind === "test" ? "It did not run here, or it has another name now." : "This run did not find it.";
    note.textContent = `The ${kind} that this link names is not in this report. ${why}`;
    for (const details of document.querySelectorAll(".entry > [open]")) details.open = false;
    scrollTo(0, 0);
  }
  explainAbsence();
  addEventListener("hashchange", explainAbsence);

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
  const entries = lists.flatMap((list) => list.entries);
  const afterLists = lists.at(-1).section.nextElementSibling;
  let openedBySearch = null;

  function matcher() {
    const rankOf = searchFor(form.q.value);
    const chosen = fields.filter(({ name, value }) => name !== "q" && value);
    return (entry) => chosen.every(({ name, value }) => entry.dataset[name].split("\n").includes(value)) && rankOf(entry) < Infinity;
  }

  // Nodes are moved, and not only shown in another order, so that the Tab key follows.
  function putBestFirst() {
    const rankOf = searchFor(form.q.value);
    const matches = matcher();
    for (const list of lists) {
      const ranks = new Map(list.entries.filter(matches).map((entry) => [entry, rankOf(entry)]));
      list.found = [...ranks.keys()].sort((one, other) => ranks.get(one) - ranks.get(other));
      list.rank = ranks.get(list.found[0]) ?? Infinity;
      list.best = list.found.filter((entry) => ranks.get(entry) === list.rank);
      const holder = list.section.querySelector(".list");
      if (!isInOrder(list.found)) holder.prepend(...list.found);
    }
    const ranked = lists.filter(({ found }) => found.length).sort((one, other) => one.rank - other.rank);
    const sections = ranked.map(({ section }) => section);
    if (!isInOrder(sections)) for (const section of sections) form.parentElement.insertBefore(section, afterLists);
    return ranked.filter(({ rank }) => rank === ranked[0].rank).flatMap(({ best }) => best);
  }

  function isInOrder(nodes) {
    const wanted = new Set(nodes);
    return [...(nodes[0]?.parentElement.children ?? [])].filter((node) => wanted.has(node)).every((node, at) => node === nodes[at]);
  }

  // Only a page of each list is laid out, which keeps thousands of entries quick.
  function draw(linked) {
    const isFiltered = fields.some(({ value }) => value.trim());
    let total = 0;
    for (const { section, entries, more, limit, found: matching } of lists) {
      const page = new Set(matching.filter((entry, at) => at < limit || entry === linked));
      const [found, shown] = [matching.length, page.size];
      for (const entry of entries) if (entry.hidden === page.has(entry)) entry.hidden = !entry.hidden;
      page.forEach(allowBreaks);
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
    const best = putBestFirst();
    const isFiltered = draw();
    for (const { fold } of lists) if (fold) fold.open = isFiltered;
    if (openedBySearch) openedBySearch.open = false;
    const causes = best.filter(({ id }) => id.startsWith("finding"));
    const isClear = best.length === 1 || causes.length === 1 || (best.length && searchFor(form.q.value)(best[0]) === NAMED);
    const details = isFiltered && isClear && (causes[0] ?? best[0]).firstElementChild;
    openedBySearch = details && !details.open ? details : null;
    if (details) details.open = true;
  }

  // Each step of the history keeps how far the lists were extended and what was open.
  const isOpen = (entry) => entry.firstElementChild.open;
  function remember(focused) {
    const view = {
      lists: lists.map(({ limit, fold }) => ({ limit, isUnfolded: fold?.open })),
      open: entries.filter(isOpen).map(({ id }) => id),
      focused,
    };
    history.replaceState({ ...history.state, view }, "");
  }

  function returnTo(view) {
    lists.forEach((list, at) => {
      list.limit = view.lists[at].limit;
      if (list.fold) list.fold.open = view.lists[at].isUnfolded;
    });
    const open = new Set(view.open);
    for (const entry of entries) entry.firstElementChild.open = open.has(entry.id);
    draw(linkTarget());
    document.getElementById(view.focused)?.querySelector("summary").focus({ preventScroll: true });
    remember();
  }

  // Other parameters stay, since a CI server's URL may need them.
  function store(hash = "") {
    const url = new URL(location.href);
    for (const { name, value } of fields) value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
    url.hash = hash;
    history.replaceState(null, "", url);
    explainAbsence();
  }

  function clear() {
    for (const field of fields) field.value = "";
    refilter();
  }

  function followLink() {
    const target = linkTarget();
    if (!target) return explainAbsence();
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

  function restore(isReturning) {
    const parameters = new URLSearchParams(location.search);
    for (const field of fields) {
      const value = parameters.get(field.name) ?? "";
      // A link from another run may name a value that this one lacks. Nothing matches it.
      if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
      field.value = value;
    }
    refilter();
    const view = history.state?.view;
    if (isReturning && view?.lists.length === lists.length) returnTo(view);
    else followLink();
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
      const next = list.found[list.limit];
      list.limit *= 4;
      draw(linkTarget());
      remember();
      next.querySelector("summary").focus();
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    form.q.focus();
  });
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a");
    if (link) remember(link.closest(".entry")?.id);
    // Following a link to the fragment that the URL already has fires no event.
    if (link?.href === location.href) followLink();
    // Browsers limit how often a state may be replaced, and a script may toggle hundreds.
    if (target.closest("summary")) setTimeout(remember);
    if (target.closest(".zoom")) remember();
  }, true);
  addEventListener("popstate", () => restore(true));
  form.hidden = false;
  // A reload may bring another run's report, which starts afresh.
  restore(performance.getEntriesByType("navigation")[0]?.type === "back_forward");
});
