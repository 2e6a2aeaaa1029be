// Lets a long test id or path break between its words. The file keeps each whole, for `grep`.
const allowBreaks = (() => {
  const LONG_NAME = /\S{24}/;
  const BETWEEN_WORDS = /(?<=[/_(]|::)(?=[a-z\d"'])|(?=\[)/i;
  const done = new WeakSet();

  return (entry) => {
    if (done.has(entry)) return;
    done.add(entry);
    for (const element of entry.querySelectorAll(".title, .where, a, code, mark, .excerpt p, figcaption")) {
      for (const text of [...element.childNodes].filter(({ data }) => LONG_NAME.test(data ?? ""))) {
        const pieces = text.data.split(BETWEEN_WORDS);
        text.replaceWith(...pieces.flatMap((piece) => [document.createElement("wbr"), piece]).slice(1));
      }
    }
  };
})();
