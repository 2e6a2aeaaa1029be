async (sources) => {
  mermaid.initialize({ startOnLoad: false });
  const texts = [];
  for (const [index, source] of sources.entries()) {
    document.body.innerHTML = (await mermaid.render(`diagram${index}`, source)).svg;
    const labels = [...document.querySelectorAll("text, p")];
    texts.push(labels.map((label) => label.textContent).join(" "));
  }
  return texts;
};
