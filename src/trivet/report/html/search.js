// Says how well an entry matches a search. The lower its rank, the earlier it is listed.
const [NAMED, IN_WORDS, IN_OUTPUT] = [0, 1, 2];
const searchFor = (() => {
  // Of a source excerpt only the failing line counts, since the others belong to other tests.
  const SEARCHED = "h3, .where, pre, li, dd, .hint, .excerpt p, mark, figcaption";
  const textOf = (parts) => parts.map((part) => part.textContent).join("\n").toLowerCase();
  const texts = new Map();

  // A test goes by its whole id or by its last parts, with or without its parameters.
  function namesOf(entry) {
    if (!entry.id.startsWith("test")) return [];
    const id = entry.querySelector(".title").textContent.toLowerCase();
    const [bare] = id.split("[");
    const tails = [...bare.matchAll(/^|::|\//g)].map((mark) => bare.slice(mark.index + mark[0].length));
    return tails.flatMap((tail) => [tail, tail + id.slice(bare.length)]);
  }

  function read(entry) {
    if (!texts.has(entry)) {
      const parts = [...entry.querySelectorAll(SEARCHED)];
      const own = parts.filter((part) => !part.closest(".output, .excerpt"));
      texts.set(entry, { names: namesOf(entry), words: textOf(own), all: textOf(parts) });
    }
    return texts.get(entry);
  }

  return (query) => {
    const wanted = query.toLowerCase().trim();
    const phrases = [...wanted.matchAll(/"([^"]+)"|\S+/g)].map(([word, quoted]) => quoted ?? word);
    return (entry) => {
      if (!wanted) return IN_WORDS;
      const { names, words, all } = read(entry);
      if (names.includes(wanted)) return NAMED;
      if (!phrases.every((phrase) => all.includes(phrase))) return Infinity;
      return phrases.every((phrase) => words.includes(phrase)) ? IN_WORDS : IN_OUTPUT;
    };
  };
})();
