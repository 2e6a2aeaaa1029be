// Draws Mermaid source without loosening the page's Content Security Policy: a hidden frame
// does the drawing, and the page takes the SVG and adopts its style sheet.
import { h } from "./dom.js";

const PALETTES = {
  light: { primaryColor: "#e8edfd", primaryTextColor: "#182033", edgeLabelBackground: "#ffffff" },
  dark: { primaryColor: "#202c4d", primaryTextColor: "#e7ebf3", edgeLabelBackground: "#181e2a" },
};

export async function draw(source, label) {
  const frame = h("iframe", { class: "drawing-frame", src: "diagram.html" });
  await new Promise((resolve) => {
    frame.addEventListener("load", resolve);
    document.body.append(frame);
  });
  try {
    const { mermaid, document: canvas } = frame.contentWindow;
    await canvas.fonts.load("15px Figtree");
    const scheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const lines = { primaryBorderColor: "#76829b", lineColor: "#76829b" };
    const themeVariables = { ...PALETTES[scheme], ...lines, fontFamily: "Figtree" };
    mermaid.initialize({ startOnLoad: false, theme: "base", themeVariables });
    canvas.body.innerHTML = (await mermaid.render("diagram", source)).svg;

    const style = canvas.querySelector("svg style");
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(style.textContent);
    document.adoptedStyleSheets = [sheet];
    style.remove();
    const svg = document.importNode(canvas.querySelector("svg"), true);
    svg.setAttribute("aria-label", label);
    return h("div", { class: "mermaid" }, svg);
  } finally {
    frame.remove();
  }
}
