// Reads the passages of prose that may show markup as text, and the links in prose with no target.
(() => {
  const trivet = globalThis.__trivet;
  // Every pattern in syntax.py has one of these. A page that has none costs one pass over its text.
  const SUSPECT = /(^|\s)([-*+]|\d+[.)])\s|\||!!!|\?\?\?|===|:::|\/\/\/|\+\+\+|~~|`|\[[!^]|\][[(]|:[a-z][\w+-]*:|8<|\{[{%!]|^_|\.\. |\{[a-z:]+\}$/;
  const BLOCK = `p, li, dd, dt, td, th, h1, h2, h3, h4, h5, h6, caption, figcaption, summary, blockquote, div, section,
    article, main, details, figure, center, ul, ol, dl, table, body`;
  const CODE = "code, kbd, samp, tt, var, cite, .literal, .highlight, .arithmatex, .math, .katex, mjx-container, math";
  // Menus and search results repeat a page's text without its formatting.
  const NOT_PROSE = `pre, xmp, script, style, textarea, select, button, noscript, svg, nav, [role=navigation], [role=search],
    [role=dialog], [hidden], [aria-hidden=true], [contenteditable], .mermaid, .sig, .headerlink, .toctree-wrapper, #search-results`;
  const [CODE_START, CODE_END, LINE_BREAK, WORD_JOINER] = ["\ue000", "\ue001", "\v", "\u2060"];

  function textOf(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE) return "";
    if (node.localName === "br") return LINE_BREAK;
    if (node.matches(`${BLOCK}, ${NOT_PROSE}`)) return LINE_BREAK;
    if (node.matches(CODE)) return CODE_START + node.textContent + CODE_END;
    if (node.localName === "img") return CODE_START + CODE_END;
    const text = textIn(node);
    // A number that is part of a bold phrase or of a link was never the marker of a list.
    if (node.matches("strong, b, a") && /^\d+[.)]\s/.test(text)) return WORD_JOINER + text;
    // Markdown may take two bullets of a list that it did not recognise for emphasis.
    return node.localName === "em" && /^ [^|]*\s$/.test(text) ? `*${text}*` : text;
  }
  const textIn = (element) => [...element.childNodes].map(textOf).join("");

  function isProse(element) {
    const { display, whiteSpace, fontFamily } = getComputedStyle(element);
    if (display === "none" || /^pre(-wrap)?$|break-spaces/.test(whiteSpace)) return false;
    return !/monospace/.test(fontFamily) || fontFamily === getComputedStyle(document.body).fontFamily;
  }

  function* suspectBlocks(body) {
    const walker = body.ownerDocument.createTreeWalker(body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data, parentElement } = walker.currentNode;
      if (SUSPECT.test(data) && !parentElement.closest(`${CODE}, ${NOT_PROSE}`)) yield parentElement.closest(BLOCK);
    }
    // Front matter begins with a line that Markdown takes for a rule.
    for (const block of body.querySelectorAll("hr + :is(p, h2), em")) {
      if (/^(\w[\w-]*:\s| )/.test(block.textContent) && !block.closest(`${CODE}, ${NOT_PROSE}`)) yield block.closest(BLOCK);
    }
  }

  // A theme's link to the current page and a script's button also have an empty `href`.
  const isPlainLink = (link) =>
    link.getAttributeNames().every((name) => /^(href|title|target|rel|class)$/.test(name)) &&
    /^(reference (in|ex)ternal)?$/.test(link.className) &&
    !link.onclick &&
    !link.closest(`${NOT_PROSE}, header, footer, aside`);

  trivet.readProse = (body = document.body) => {
    if (!body) return {};
    const passages = [...new Set(suspectBlocks(body))].filter(isProse).map((block) => ({
      text: textIn(block).replace(/\v\s+/g, LINE_BREAK).trim().toWellFormed(),
      follows_rule: block.previousElementSibling?.localName === "hr",
    }));
    const links = [...body.querySelectorAll(':is(p, li, td, dd) a[href=""]')].filter(isPlainLink);
    return { passages, empty_links: links.map((link) => link.textContent.trim().toWellFormed()).filter(Boolean) };
  };
})();
