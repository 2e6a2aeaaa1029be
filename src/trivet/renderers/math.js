// Finds the formulas that KaTeX or MathJax refused, and the TeX source that a reader can see.
(() => {
  const trivet = globalThis.__trivet;
  const TYPESET = ".katex, mjx-container, .MathJax, .MathJax_CHTML, .MathJax_SVG, .MathJax_PHTML, .MathJax_MathML";
  const OUTPUT = `${TYPESET}, .katex-error, .MathJax_Error, math, svg, img, object, canvas`;
  // Generators put only TeX in these. The class `math` is common enough to need more evidence.
  const MARKED = ".arithmatex, .math-inline, .math-display";
  const SCRIPT = 'script[type^="math/tex"]';
  const QUOTED = "pre, code, kbd, samp, tt, script, style, textarea, select, noscript, .highlight, .mermaid";
  // Themes copy a heading's source into their menus, and tell the renderer to leave it alone.
  const NOT_PROSE = `${QUOTED}, ${OUTPUT}, ${MARKED}, .math, .MathJax_Preview, nav, aside, [role=navigation], [role=search],
    [hidden], [aria-hidden=true], [contenteditable], .sig, .nomath, .no-mathjax`;
  const BLOCK = "p, li, dd, dt, td, th, h1, h2, h3, h4, h5, h6, figcaption, summary, blockquote, div, section, body";

  // Text that no generator marked is TeX only if it has a command that no path or escape has.
  const COMMAND = new RegExp(String.raw`\\(?:
    [dt]?frac|sqrt|sum|prod|int|lim|infty|partial|nabla|cdot|[cl]dots|times|approx|equiv|[lgn]eq|pm|
    math(?:bf|rm|bb|cal|it)|operatorname|left|right|rightarrow|forall|subseteq|otimes|[lr]angle|
    alpha|beta|[Gg]amma|[Dd]elta|(?:var)?epsilon|[Tt]heta|[Ll]ambda|mu|pi|rho|[Ss]igma|tau|[Pp]hi|[Pp]si|[Oo]mega|
    (?:text|hat|bar|vec|tilde|overline|begin)(?=\{)
  )(?![a-zA-Z])`.replace(/\s/g, ""));
  // A dollar sign opens a formula only before, and closes one only after, something that is not a space.
  const DELIMITED = new RegExp(String.raw`
    \$\$(?<display>[^$\0]{1,2000})\$\$ |
    \\\((?<round>[^\0]{1,2000}?)\\\) |
    \\\[(?<square>[^\0]{1,2000}?)\\\] |
    (?<environment>\\begin\{(?<name>equation|align|gather|multline|eqnarray)\*?\}[^\0]{1,2000}?\\end\{\k<name>\*?\}) |
    (?<![\w$])\$(?<inline>[^\s$\0][^$\0]{0,300}?)(?<![\s\\])\$(?![\w({])
  `.replace(/\s/g, ""), "g");
  const PATH = /^[A-Za-z_:]{3,}(\\[\w.-]+)+/;

  const bare = (text) =>
    text.trim().replace(/^(\$\$?|\\[([])([^]*?)(\$\$?|\\[)\]])$/, "$2").replace(/^\\begin\{split\}([^]*)\\end\{split\}$/, "$1").trim();

  // KaTeX's auto-render only logs an error and leaves the source, so ask KaTeX what is wrong.
  function untypeset(element, source) {
    const formula = { element, state: "undrawn", source };
    if (!globalThis.katex?.renderToString) return formula;
    formula.explain = () => {
      try {
        katex.renderToString(source, { displayMode: true, strict: false });
      } catch (error) {
        // The site may define macros that this call does not know.
        const isCertain = document.querySelector(".katex") || !/Undefined control/.test(error.message);
        if (isCertain) Object.assign(formula, { state: "refused", error: error.message });
      }
    };
    return formula;
  }

  function* inContainers() {
    for (const element of document.querySelectorAll(`${MARKED}, .math`)) {
      if (element.querySelector(`${OUTPUT}, ${SCRIPT}, ${MARKED}, .math`) || element.closest(OUTPUT)) continue;
      if (element.closest("nav, [role=navigation], [role=search]") || getComputedStyle(element).display === "none") continue;
      const text = [...element.childNodes].filter((node) => !node.matches?.(".eqno")).map((node) => node.textContent).join("").trim();
      const isTeX = element.matches(MARKED) || (!element.closest(QUOTED) && /^(\\[([]|\\begin\{|\$\$)/.test(text));
      if (text && isTeX) yield untypeset(element, bare(text));
    }
    for (const script of document.querySelectorAll(SCRIPT)) {
      const beside = [script.previousElementSibling, script.nextElementSibling];
      if (script.text.trim() && !beside.some((other) => other?.matches(OUTPUT) || other?.querySelector(OUTPUT))) {
        yield untypeset(script.parentElement, script.text.trim());
      }
    }
  }

  // Markdown may have read a formula's underscores as emphasis, so this joins a block's inline parts.
  const proseOf = (node) =>
    [...node.childNodes]
      .map((child) => (child.nodeType === Node.TEXT_NODE ? child.data : !child.matches ? "" : child.matches(`${BLOCK}, ${NOT_PROSE}`) ? "\0" : proseOf(child)))
      .join("");

  function* inProse() {
    const blocks = new Set();
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data, parentElement } = walker.currentNode;
      if (/\$|\\[([b]/.test(data) && !parentElement.closest(NOT_PROSE)) blocks.add(parentElement.closest(BLOCK));
    }
    for (const block of blocks) {
      if (!block || getComputedStyle(block).display === "none") continue;
      const text = proseOf(block);
      for (const { 0: whole, groups } of text.matchAll(DELIMITED)) {
        const source = (groups.display ?? groups.round ?? groups.square ?? groups.environment ?? groups.inline).trim();
        const standsAlone = groups.display && whole === text.trim() && /[=^_]/.test(source);
        if (standsAlone || (COMMAND.test(source) && !PATH.test(source))) yield untypeset(block, source);
      }
    }
  }

  // Both libraries show a command that they do not know in red, inside an ordinary formula.
  const RED_TEXT = `mstyle[mathcolor="#cc0000"] > mtext, mtext[mathcolor=red], mjx-mtext[style*="color: red"],
    [data-mml-node=mtext][fill=red], .katex-html .text[style*="204, 0, 0"], .katex-html .text[style*="#cc0000"]`;
  const undefinedIn = (text) => (/^\\[a-zA-Z]+$/.test(text) ? `Undefined control sequence: ${text}` : "");
  // MathJax draws each character by its code point, and may leave no text.
  const charactersOf = (element) =>
    element.textContent ||
    [...element.querySelectorAll("[data-c], mjx-c")]
      .map((glyph) => String.fromCodePoint(parseInt(glyph.dataset.c ?? glyph.className.match(/mjx-c(\w+)/)?.[1], 16) || 32))
      .join("");

  function errorInMathJax2(node) {
    if (!node?.data) return "";
    if (node.type === "merror") return String(node.data.join("")) || "MathJax cannot typeset it";
    return (node.type === "mtext" && node.mathcolor === "red" && undefinedIn(node.data.join(""))) || node.data.map(errorInMathJax2).find(Boolean) || "";
  }

  function* refused() {
    for (const element of document.querySelectorAll(".katex-error")) {
      yield { element, state: "refused", source: element.textContent, error: element.title };
    }
    const errors = new Map();
    for (const mark of document.querySelectorAll(`[data-mjx-error], ${RED_TEXT}`)) {
      const [element, error] = [mark.closest(TYPESET), mark.dataset?.mjxError ?? undefinedIn(charactersOf(mark))];
      if (element && error && !errors.has(element)) errors.set(element, error);
    }
    const items = errors.size ? [...(globalThis.MathJax?.startup?.document?.math ?? [])] : [];
    for (const [element, error] of errors) {
      const source = items.find(({ typesetRoot }) => typesetRoot === element)?.math ?? element.querySelector("annotation")?.textContent;
      if (!globalThis.MathJax?.Hub || source) yield { element, state: "refused", source: bare(source ?? ""), error };
    }
    for (const script of globalThis.MathJax?.Hub ? document.querySelectorAll(SCRIPT) : []) {
      const jax = script.MathJax?.elementJax;
      const error = jax?.texError ? "MathJax cannot parse it" : errorInMathJax2(jax?.root);
      if (error) yield { element: script.parentElement, state: "refused", source: bare(script.text), error };
    }
  }

  const started = new WeakMap(); // MathJax's start-up promise -> whether it has settled
  function isStarting() {
    const { Hub, startup } = globalThis.MathJax ?? {};
    if (Hub?.queue) return !!(Hub.queue.pending || Hub.queue.running);
    const promise = startup?.promise;
    if (!promise?.then) return false;
    if (!started.has(promise)) {
      const settle = () => started.set(promise, true);
      started.set(promise, false);
      promise.then(settle, settle);
    }
    // Version 4 goes on to make speech for screen readers, which changes nothing that is shown.
    return !started.get(promise) && !document.querySelector("mjx-container");
  }

  (trivet.renderers ??= {}).math = {
    library: /katex|mathjax/i,
    isBusy: () => !!globalThis.MathJax && /[$\\]/.test(document.body.innerText) && isStarting(),
    find() {
      const faulty = [...refused(), ...inContainers(), ...inProse()];
      // A page may have thousands, so one stands for all that are typeset.
      const all = document.querySelectorAll(`:is(${TYPESET}):not(:is(${TYPESET}) *)`);
      const count = all.length - faulty.filter(({ element }) => element.matches(TYPESET)).length;
      return all.length ? [{ element: all[0], state: "drawn", count }, ...faulty] : faulty;
    },
  };
})();
