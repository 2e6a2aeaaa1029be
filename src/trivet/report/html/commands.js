// Drives the copy buttons and the links to traces, and says how old the report is.
addEventListener("DOMContentLoaded", () => {
  const root = document.documentElement;
  const isShown = performance.getEntriesByType("navigation")[0]?.serverTiming?.some(({ name }) => name === "trivet-show");
  root.classList.add("scripted");
  root.classList.toggle("shown", Boolean(isShown));

  for (const link of document.querySelectorAll(".open-trace")) {
    link.search = new URLSearchParams({ trace: new URL(link.dataset.trace, location.href) });
  }

  // A downloaded report is no longer where its run wrote it, so name the file where it is now.
  const isLocalFile = location.protocol === "file:" && !location.host;
  for (const code of isLocalFile ? document.querySelectorAll("code[data-href]") : []) {
    const path = decodeURIComponent(new URL(code.dataset.href, location.href).pathname);
    const quoted = /^\/[A-Z]:/i.test(path) ? `"${path.slice(1)}"` : `'${path.replaceAll("'", `'"'"'`)}'`;
    code.textContent = `trivet show ${/^[\w/.-]+$/.test(path) ? path : quoted}`;
  }

  document.addEventListener("click", async ({ target }) => {
    if (!target.matches(".copy")) return;
    const code = target.previousElementSibling;
    getSelection().selectAllChildren(code);
    if (!navigator.clipboard) return; // a plain http origin has none, so the selection must do
    await navigator.clipboard.writeText(code.textContent);
    target.textContent = "Copied";
    target.addEventListener("blur", () => (target.textContent = "Copy"), { once: true });
  });

  const time = document.querySelector("time");
  const minutes = (new Date(time.dateTime) - Date.now()) / 60_000;
  const [size, unit] = [[1440, "day"], [60, "hour"], [1, "minute"]].find(([size]) => -minutes >= size) ?? [];
  if (unit) time.after(` (${new Intl.RelativeTimeFormat("en").format(Math.trunc(minutes / size), unit)})`);
});
