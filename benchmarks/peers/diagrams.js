// Runs before the page's own scripts. Material draws into closed shadow roots; this opens them.
{
  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    return attachShadow.call(this, { ...options, mode: "open" });
  };

  // The text of each diagram, once `count` of them are drawn; until then, null.
  window.drawnDiagrams = (count) => {
    const drawn = [...document.querySelectorAll(".mermaid")]
      .map((host) => host.shadowRoot?.querySelector('svg:not([aria-roledescription="error"])'))
      .filter((svg) => svg?.getBoundingClientRect().width > 16);
    const textOf = (svg) => [...svg.querySelectorAll("text, p")].map((label) => label.textContent);
    return drawn.length === count ? drawn.map((svg) => textOf(svg).join(" ")) : null;
  };
}
