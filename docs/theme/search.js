// Material's search reads a leading "-" as "without this word", and other punctuation as operators.
// It has no setting for that, so this rewrites each query on its way to the search worker.
(() => {
  const QUERY = 2; // Material's SearchMessageType.QUERY

  // The tags that docs/hooks/search.py gives to the definition of the name that was typed.
  function keysOf(query) {
    const name = query.split(/[(=]/)[0].replace(/^\W+|\W+$/g, "").replace(/\.suites(\.[\w-]+)?$/, "");
    const asFlag = name.includes("-") ? [`--${name}`] : [];
    const names = query.match(/--[\w-]+/g) ?? [name, name.split(".").at(-1), ...asFlag];
    return names.map((one) => `_${one.replace(/\W/g, "_")}`);
  }

  function rewritten(query) {
    const words = query.match(/[\p{L}\p{N}_]+/gu);
    if (!words) return "";
    // A term with a boost must match whole, whereas any other also matches longer words.
    return [...words, ...keysOf(query).map((key) => `tags:${key}^1`)].join(" ");
  }

  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message, ...rest) {
    if (message?.type === QUERY) message = { ...message, data: rewritten(message.data) };
    post.call(this, message, ...rest);
  };
})();

// On a phone, Material locks the page while the search is open. Its return to the old position
// races with the scroll to a result, so unlock the page first, and forget that position.
addEventListener("click", ({ target }) => {
  if (!target.closest("[data-md-scrolllock] .md-search-result__link")) return;
  document.body.removeAttribute("data-md-scrolllock");
  document.body.style.top = "";
}, true);
