// Finds a page's Vega and Plotly charts, drawn or not.
(() => {
  const trivet = globalThis.__trivet;
  const CONTAINERS = ".vega-embed, vegachart, div[id^=altair-viz-], .plotly-graph-div, .js-plotly-plot, .mkdocs-plotly";
  const attempts = new Map(); // container -> { source, error, isPending }

  // What the author wrote for a container: its specification if it holds one, or else its id.
  function sourceOf(element) {
    const texts = [...element.attributes].filter(({ name }) => name.startsWith("data-")).map(({ value }) => value);
    if (!element.childElementCount) texts.push(element.textContent.trim());
    return texts.find((text) => /^[[{]|\.json$/.test(text)) ?? element.id;
  }

  // Any element can be a container, and sites often swallow errors, so watch the calls that draw.
  const watched = new WeakSet();
  function watch(owner, name, find) {
    if (typeof owner?.[name] !== "function" || watched.has(owner[name])) return;
    const apply = (draw, self, args) => {
      const element = typeof args[0] === "string" ? find(args[0]) : args[0];
      if (!(element instanceof Element)) return Reflect.apply(draw, self, args);
      const attempt = { source: attempts.get(element)?.source ?? sourceOf(element) };
      attempts.set(element, attempt);
      const fail = (error) => {
        attempt.error = trivet.messageOf(error);
        throw error;
      };
      try {
        const result = Reflect.apply(draw, self, args);
        if (!result?.finally) return result;
        attempt.isPending = true;
        return result.catch(fail).finally(() => (attempt.isPending = false));
      } catch (error) {
        return fail(error);
      }
    };
    const proxy = new Proxy(owner[name], { apply });
    watched.add(proxy);
    Reflect.set(owner, name, proxy);
  }
  document.addEventListener("load", () => {
    watch(globalThis, "vegaEmbed", (selector) => document.querySelector(selector));
    for (const name of ["newPlot", "react"]) watch(globalThis.Plotly, name, (id) => document.getElementById(id));
  }, true);

  // Vega-Embed's menu has an icon, in a <details>.
  function hasPicture(element) {
    const scopes = [element, element.shadowRoot ?? trivet.roots.get(element)].filter(Boolean);
    const pictures = scopes.flatMap((scope) => [...scope.querySelectorAll("canvas, svg, img, iframe")]);
    return pictures.some((picture) => !picture.closest("summary"));
  }

  const isShown = (element) =>
    element.isConnected && !element.closest("pre, code") && getComputedStyle(element).display !== "none";

  function inspect(element) {
    const { source = sourceOf(element), error } = attempts.get(element) ?? {};
    if (hasPicture(element)) return { element, state: "drawn" };
    // Altair writes its error into the container.
    const reason = error ?? element.querySelector(".error p, .error")?.textContent;
    return { element, source, error: reason, state: reason ? "refused" : "undrawn" };
  }

  (trivet.renderers ??= {}).charts = {
    library: /vega|plotly/i,
    isBusy: () => [...attempts].some(([element, { isPending }]) => isPending && element.isConnected && !hasPicture(element)),
    find() {
      const all = new Set([...document.querySelectorAll(CONTAINERS), ...attempts.keys()]);
      const shown = [...all].filter(isShown);
      return shown.filter((outer) => !shown.some((inner) => inner !== outer && outer.contains(inner))).map(inspect);
    },
  };
})();
