// Drives the slider, the zoom dialog and the copy buttons. The rest of the report needs no script.
for (const slider of document.querySelectorAll(".slider")) {
  const range = slider.querySelector("input");
  const layers = slider.querySelector(".layers");
  const show = () => slider.style.setProperty("--split", `${range.value}%`);
  const follow = (event) => {
    if (event.buttons !== 1) return;
    const { left, width } = layers.getBoundingClientRect();
    range.value = (100 * (event.clientX - left)) / width;
    show();
  };
  range.addEventListener("input", show);
  layers.addEventListener("pointerdown", follow);
  layers.addEventListener("pointermove", follow);
  show(); // a browser may restore the range's value on reload
}

const dialog = document.querySelector("dialog");
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
for (const button of document.querySelectorAll(".zoom")) {
  button.addEventListener("click", () => {
    dialog.querySelector("div").replaceChildren(button.querySelector("img").cloneNode());
    dialog.showModal();
  });
}

for (const button of document.querySelectorAll(".copy")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("blur", () => (button.textContent = "Copy"));
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}
