// Reports the text of each frame that is painted, so that a video can be searched for secrets.
(shownText, report) => {
  // A secret may reach this far into the text around a change.
  const MARGIN = 1000;
  const nextFrame = requestAnimationFrame.bind(window); // before a test's clock replaces it
  let last = "";
  const look = () => {
    nextFrame(look);
    const text = document.documentElement ? shownText(document.documentElement) : "";
    if (text === last) return;
    let start = 0;
    while (text[start] === last[start]) start++;
    let end = 0;
    while (start + end < text.length && text.at(-1 - end) === last.at(-1 - end)) end++;
    last = text;
    report(text.slice(Math.max(0, start - MARGIN), text.length - end + MARGIN).toWellFormed());
  };
  nextFrame(look);
};
