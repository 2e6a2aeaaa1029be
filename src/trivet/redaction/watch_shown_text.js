// Reports the text of each frame that is painted, so that a video can be searched for secrets.
(shownText, report) => {
  // A secret may reach this far into the text around a change.
  const MARGIN = 1000;
  // Styles can reveal text without a change that is observed, so a still page is read now and then.
  const MOST_FRAMES_UNREAD = 15;
  const MAY_REVEAL = ["pointerover", "focusin", "toggle", "change", "hashchange", "resize"];
  const EVERYTHING = { subtree: true, childList: true, characterData: true, attributes: true };
  const nextFrame = requestAnimationFrame.bind(window); // before a test's clock replaces it
  const values = new Map();
  let last = "";
  let framesToWait = 0;
  const readSoon = () => (framesToWait = 0);
  const observer = new MutationObserver(readSoon);
  const watch = (node) => {
    if (node instanceof Element) values.set(node, node.value);
    else observer.observe(node, EVERYTHING);
  };
  const look = () => {
    nextFrame(look);
    // Reading a large page takes longer than a frame.
    if (framesToWait-- > 0 && [...values].every(([field, value]) => field.value === value)) return;
    framesToWait = MOST_FRAMES_UNREAD;
    values.clear();
    const text = document.documentElement ? shownText(document.documentElement, watch) : "";
    if (text === last) return;
    let start = 0;
    while (text[start] === last[start]) start++;
    let end = 0;
    while (start + end < text.length && text.at(-1 - end) === last.at(-1 - end)) end++;
    last = text;
    report(text.slice(Math.max(0, start - MARGIN), text.length - end + MARGIN).toWellFormed());
  };
  watch(document);
  for (const type of MAY_REVEAL) addEventListener(type, readSoon, true);
  // No observer hears of a shadow root that an element gets after it was added.
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(...call) {
      readSoon();
      return Reflect.apply(...call);
    },
  });
  nextFrame(look);
};
