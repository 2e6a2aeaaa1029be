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

  // When its data flow fails, Vega only logs the error, and leaves a picture with nothing in it.
  const painted = new WeakSet();
  function isBlank(picture) {
    if (!picture.matches(".marks") || painted.has(picture) || !picture.checkVisibility()) return false;
    if (picture.localName === "svg") return !picture.querySelector("[class^=mark-]:not(.mark-group) > *");
    try {
      const { data } = picture.getContext("2d").getImageData(0, 0, picture.width, picture.height);
      const pixels = new Uint32Array(data.buffer);
      if (pixels.every((pixel) => pixel === pixels[0])) return true;
    } catch {} // it has no size yet, or shows an image from another origin
    painted.add(picture);
    return false;
  }

  // Vega-Embed's menu has an icon, in a <details>.
  function hasPicture(element) {
    const scopes = [element, element.shadowRoot ?? trivet.roots.get(element)].filter(Boolean);
    const pictures = scopes.flatMap((scope) => [...scope.querySelectorAll("canvas, svg, img, iframe")]);
    return pictures.some((picture) => !picture.closest("summary") && !isBlank(picture));
  }

  const isSpecification = (text) =>
    /^\s*\{/.test(text) &&
    (/"\$schema"\s*:\s*"[^"]*vega/.test(text) || (/"data"\s*:/.test(text) && /"(mark|layout)"\s*:/.test(text)));

  // No script may have touched a container yet. It then only holds its specification.
  function holdsSpecification(element) {
    if (element.childElementCount) return false;
    const text = element.textContent.trim();
    if (text) return /vega|plotly|chart/i.test(element.className) && isSpecification(text);
    return element.getAttributeNames().some((name) => name.startsWith("data-") && isSpecification(element.getAttribute(name)));
  }

  // A script may read the specification from one element and draw it in another.
  function untouched(known) {
    const isDrawnElsewhere = known.some((element) => !isSpecification(attempts.get(element)?.source ?? sourceOf(element)));
    return isDrawnElsewhere ? [] : [...document.querySelectorAll("div, figure")].filter((element) => holdsSpecification(element) && element.checkVisibility());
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
      const known = [...document.querySelectorAll(CONTAINERS), ...attempts.keys()].filter(({ isConnected }) => isConnected);
      const all = new Set([...known, ...untouched(known)]);
      const shown = [...all].filter(isShown);
      return shown.filter((outer) => !shown.some((inner) => inner !== outer && outer.contains(inner))).map(inspect);
    },
  };
})();
