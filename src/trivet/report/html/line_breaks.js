// Lets a long test id or path break between its words, and keeps a flag with its dashes.
// The file itself has each name whole, for `grep`.
const allowBreaks = (() => {
  const LONG_NAME = /\S{24}/;
  const BETWEEN_WORDS = /(?<=[^/]\/|[_(]|::)(?=[a-z\d"'])|(?=\[)|(?<= )(?=--\w)/i;
  const done = new WeakSet();

  function nodesOf(piece, at) {
    const [, flag = "", rest] = piece.match(/^(--\S+)?(.*)$/s);
    const whole = flag && Object.assign(document.createElement("span"), { className: "flag", textContent: flag });
    return [at && document.createElement("wbr"), whole, rest].filter(Boolean);
  }

  return (entry) => {
    if (done.has(entry)) return;
    done.add(entry);
    for (const element of entry.querySelectorAll(".title, .where, a, code, mark, .excerpt p, figcaption")) {
      for (const text of [...element.childNodes].filter(({ data }) => LONG_NAME.test(data ?? ""))) {
        text.replaceWith(...text.data.split(BETWEEN_WORDS).flatMap(nodesOf));
      }
    }
  };
})();
