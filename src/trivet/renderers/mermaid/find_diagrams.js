// Finds a page's diagrams, drawn or not, in document order.
(() => {
  const trivet = globalThis.__trivet;
  const rootOf = (element) => element.shadowRoot ?? trivet.roots.get(element);
  const isContainer = (element) => element.classList.contains("mermaid") || trivet.containers.has(element);
  const isError = (svg) => svg.ariaRoleDescription === "error" || !!svg.querySelector("path.error-icon");
  // Mermaid draws inside a scratch element, and leaves its error image there.
  const isScratch = (svg) => svg.parentElement?.id === `d${svg.id}`;
  // Until version 13, every Mermaid SVG scopes a style sheet to its own id; icons do not.
  const isMermaids = (svg) => svg.hasAttribute("data-mermaid-version") || hasScopedStyle(svg);
  const hasScopedStyle = (svg) =>
    !!svg.id &&
    [...svg.querySelectorAll("style")].some((style) => style.textContent.includes(`#${svg.id}`)) &&
    (svg.hasAttribute("aria-roledescription") || svg.id.includes("mermaid"));
  // Docusaurus shows this box in place of a diagram that Mermaid rejected, or of a live code sample.
  const isDocusaurusError = (element) =>
    element.className.includes("errorBoundaryFallback") && !element.closest("[class*=playground]");

  function graphicsIn(element) {
    if (element.localName === "svg") return [element];
    const scopes = [element, ...element.querySelectorAll(":not(svg *)")].map(rootOf).filter(Boolean);
    return [...scopes, element].flatMap((scope) => [...scope.querySelectorAll("svg:not(svg *), iframe")]);
  }

  function sandboxed(frame) {
    const encoded = frame.src.match(/^data:text\/html;.*base64,(.*)/s)?.[1];
    if (!encoded) return null;
    const html = new TextDecoder().decode(Uint8Array.from(atob(encoded), (char) => char.charCodeAt(0)));
    return new DOMParser().parseFromString(html, "text/html").querySelector("svg");
  }

  // Mermaid 13 writes the message in its error image, under a heading.
  function errorShownIn(svg) {
    const lines = svg?.hasAttribute("data-mermaid-version") && isError(svg) ? [...svg.querySelectorAll(".error-text > tspan")] : [];
    return lines.slice(1).map((line) => line.textContent).join("\n") || undefined;
  }

  function inspect(element) {
    const graphics = graphicsIn(element);
    const graphic =
      graphics.find((found) => found.localName === "iframe" || isMermaids(found)) ??
      graphics.find((found) => !found.closest("button, a, nav"));
    const svg = graphic?.localName === "iframe" ? sandboxed(graphic) : graphic;
    const source = trivet.sources.get(element)?.text ?? null;
    const error = (source === null ? undefined : trivet.errors.get(trivet.key(source))) ?? errorShownIn(svg);
    let state = "drawn";
    if (svg ? isError(svg) : error) state = "refused";
    else if (!svg) state = graphic ? "drawing" : "undrawn";
    else if (isScratch(svg) || !svg.childElementCount) state = "drawing";
    // Mermaid's own start-up draws an error in an empty container, which the site may yet fill.
    const isProvisional = state === "refused" && source === null;
    return { element, graphic, svg, source, state, isProvisional, error: state === "refused" ? error : undefined };
  }

  function collect(parent, found) {
    for (let element = parent.firstElementChild; element; element = element.nextElementSibling) {
      const name = element.localName;
      if (isContainer(element) && name !== "body" && !element.querySelector(".mermaid:not(svg, svg *)")) {
        const diagram = inspect(element);
        const isImage = !diagram.graphic && (element.matches("img, object") || element.querySelector("img[src]:only-child") && !element.textContent.trim());
        if (!isImage) found.push(diagram);
      } else if (name === "svg") {
        if (isMermaids(element) && !(isScratch(element) && parent.parentElement === document.body)) {
          found.push(inspect(element));
        }
      } else if (name === "div" && isDocusaurusError(element)) {
        found.push({ element, source: null, state: "refused", error: element.querySelector("p")?.textContent });
      } else if (/^(code|pre|p|div)$/.test(name) && isText(element)) {
        found.push({ element, state: "code" });
      } else {
        if (rootOf(element)) collect(rootOf(element), found);
        collect(element, found);
      }
    }
    return found;
  }

  function isText(element) {
    if (rootOf(element)) return false;
    if (element.localName === "div") return !element.childElementCount && element.hasChildNodes();
    if (element.localName === "p" && !/^\s*(```|~~~)/.test(element.firstChild?.data ?? "")) return false;
    return !element.querySelector(element.localName === "p" ? "svg, .mermaid" : "code, svg, .mermaid");
  }

  // Highlighters drop a block's language, so the Markdown's own fences say which text is a diagram.
  // Each fence is matched only once, so a code listing next to its drawn diagram is not reported.
  function keepFencesShownAsCode(found, fences) {
    const unmatched = fences.map((text) => ({ text, key: trivet.key(text) }));
    const take = (matches) => {
      const index = unmatched.findIndex(matches);
      return index < 0 ? null : unmatched.splice(index, 1)[0].text;
    };
    const diagrams = found.filter(({ state }) => state !== "code");
    for (const { source } of diagrams) if (source) take(({ key }) => key === trivet.key(source));
    let unexplained = diagrams.filter(({ source }) => !source).length;
    return found.filter((entry) => {
      if (entry.state !== "code") return true;
      const { element } = entry;
      const isMarked = element.closest(".language-mermaid, .lang-mermaid, [data-lang=mermaid]");
      if (!isMarked && !unmatched.length) return false;
      const text = trivet.key(element.textContent);
      // A fence that Markdown did not recognise becomes inline code, or a paragraph.
      const isLoose = !element.closest("pre") && /^[`~{.]*mermaid/i.test(text);
      // In a tab or admonition that Markdown did not recognise, it is shown with its fence markers.
      const isListed = (key) => text.includes(`\`mermaid${key}\``) || text.includes(`~mermaid${key}~`);
      const isShown = (key) => text === key || isListed(key) || (isLoose && (text.includes(key) || element.localName === "p"));
      entry.source = take(({ key }) => key && isShown(key));
      if (isMarked && element.closest("pre") && !element.closest(".linenos")) entry.source ??= element.textContent;
      return entry.source !== null && unexplained-- <= 0;
    });
  }

  // Some loaders hide the source and draw beside it.
  function dropHiddenSources(found) {
    return found.filter((entry, index) => {
      if (entry.state !== "undrawn" || entry.element.checkVisibility()) return true;
      const drawn = [found[index + 1], found[index - 1]].find((other) => other?.svg && !other.source);
      if (drawn) drawn.source = entry.source;
      return !drawn;
    });
  }

  // Some sites hand Mermaid a diagram's text without ever putting it in the page.
  function takeSourcesFromFences(found, fences) {
    if (found.length !== fences.length || found.some(({ source }) => source)) return found;
    return found.map((entry, index) => ({ ...entry, source: fences[index] }));
  }

  trivet.find = (fences = []) => {
    const found = dropHiddenSources(collect(document.documentElement, []));
    return takeSourcesFromFences(keepFencesShownAsCode(found, fences), fences);
  };

  trivet.describe = ({ element, graphic, svg, source, state, error }) => ({
    state: state === "drawing" ? "undrawn" : state,
    source,
    error: error ?? null,
    was_hidden: state === "refused" && trivet.whileRevealed(element, (wasHidden) => wasHidden),
    ...(state === "drawn" && trivet.measure(element, graphic, svg)),
  });

  // Mermaid swallows its errors when it starts by itself, so parse again with the page's own copy.
  trivet.explain = async (found, moduleUrl) => {
    const silent = found.filter(({ state, error, source }) => /refused|undrawn|drawing/.test(state) && !error && source);
    if (!silent.length) return;
    let mermaid = globalThis.mermaid;
    if (!mermaid?.parse && moduleUrl) mermaid = (await import(moduleUrl).catch(() => null))?.default;
    if (!mermaid?.parse) return;
    for (const diagram of silent) {
      const { element } = diagram;
      const source = element.dataset.processed ? trivet.sources.get(element)?.markup : null;
      try {
        await mermaid.parse((source ?? diagram.source).trim());
      } catch (error) {
        Object.assign(diagram, { state: "refused", error: trivet.messageOf(error) });
      }
    }
  };

  trivet.read = async (explain) => {
    const found = trivet.find();
    if (explain) await trivet.explain(found);
    return found.map(trivet.describe);
  };
})();
