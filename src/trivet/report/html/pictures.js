// Drives the comparison slider and the picture viewer.
addEventListener("DOMContentLoaded", () => {
  // Repeated images, and those of a long report, get their source as their entry opens.
  const HOLDS_IMAGES = ".entry > *, .fold:has(> .gallery)";
  const fill = (root) => {
    for (const image of root.querySelectorAll("img:not([src])")) {
      const holder = document.getElementById(image.dataset.sameAs ?? image.id);
      image.src = holder.dataset.src ?? holder.getAttribute("src");
    }
  };
  document.querySelectorAll(`:is(${HOLDS_IMAGES})[open]`).forEach(fill);
  const onToggle = ({ target }) => target.open && target.matches(HOLDS_IMAGES) && fill(target);
  document.addEventListener("toggle", onToggle, true);

  const wipe = (range) => range.closest(".slider").style.setProperty("--split", `${range.value}%`);
  document.addEventListener("input", ({ target }) => target.matches(".slider input") && wipe(target));
  for (const type of ["pointerdown", "pointermove"]) {
    document.addEventListener(type, ({ target, buttons, clientX }) => {
      if (buttons !== 1 || !target.matches(".layers")) return;
      const { left, width } = target.getBoundingClientRect();
      const range = target.parentElement.querySelector("input");
      range.value = (100 * (clientX - left)) / width;
      wipe(range);
    });
  }

  const viewer = document.querySelector(".viewer");
  const stage = viewer.querySelector(".stage");
  const image = new Image();
  image.draggable = false;
  let pictures = [];
  let index = 0;
  let scale = 1;
  let isGoingBack = false;
  let opener = null;

  const natural = (side) => Number(pictures[index].getAttribute(side));
  const fitted = () => Math.min(1, stage.clientWidth / natural("width"), stage.clientHeight / natural("height"));

  // Keeps the point at (x, y) of the window, by default the middle of the stage, where it is.
  function zoomTo(wanted, x, y) {
    const frame = stage.getBoundingClientRect();
    x ??= frame.left + frame.width / 2;
    y ??= frame.top + frame.height / 2;
    const before = image.getBoundingClientRect();
    scale = Math.min(8, Math.max(fitted(), wanted));
    image.style.width = `${natural("width") * scale}px`;
    image.classList.toggle("enlarged", scale > 1);
    const after = image.getBoundingClientRect();
    const growth = after.width / before.width || 1;
    stage.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
    viewer.querySelector("output").value = `${Math.round(scale * 100)}%`;
  }

  // The zoom and the position stay, so that stepping between two screenshots shows what moved.
  function show(wanted) {
    index = (wanted + pictures.length) % pictures.length;
    Object.assign(image, { src: pictures[index].src, alt: pictures[index].alt });
    image.style.aspectRatio = `${natural("width")} / ${natural("height")}`;
    const caption = pictures[index].closest("figure").querySelector("figcaption").textContent;
    viewer.querySelector("h2").textContent = caption;
    zoomTo(scale);
  }

  function open(wanted) {
    viewer.showModal();
    scale = 0;
    show(wanted);
  }

  const actions = {
    "+": () => zoomTo(scale * 1.5),
    "-": () => zoomTo(scale / 1.5),
    0: () => zoomTo(0),
    1: () => zoomTo(1),
    p: () => show(index - 1),
    n: () => show(index + 1),
  };
  viewer.addEventListener("click", ({ target }) => actions[target.dataset.key]?.());
  viewer.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (!ctrlKey && !metaKey) actions[key === "=" ? "+" : key]?.();
  });
  stage.addEventListener("dblclick", ({ x, y }) => zoomTo(scale > fitted() ? 0 : Math.max(1, scale * 2), x, y));

  // One pointer drags the picture, and two pinch it.
  const pointers = new Map();
  stage.addEventListener("pointerdown", (event) => event.target === image && pointers.set(event.pointerId, event));
  for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
    stage.addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  stage.addEventListener("pointermove", (now) => {
    const last = pointers.get(now.pointerId);
    if (!last) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    const apart = ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1;
    if (other) zoomTo((scale * apart(now)) / apart(last), other.x, other.y);
    else stage.scrollBy(last.x - now.x, last.y - now.y);
    pointers.set(now.pointerId, now);
  });

  document.addEventListener("click", ({ target }) => {
    const button = target.closest(".zoom");
    if (!button) return;
    opener = button;
    pictures = [...button.closest(".entry, .gallery").querySelectorAll(".zoom img")];
    viewer.querySelector(".steps").hidden = pictures.length < 2;
    stage.replaceChildren(image);
    open(pictures.indexOf(button.querySelector("img")));
    if (!isGoingBack) addToHistory();
  });

  // The open viewer is a step in the history, so that Back closes it and leaves the report open.
  const addToHistory = () => history.pushState({ ...history.state, isViewing: true }, "");
  viewer.addEventListener("close", () => {
    if (viewer.open || isGoingBack || !history.state?.isViewing) return;
    isGoingBack = true;
    history.back();
  });
  addEventListener("popstate", () => {
    if (isGoingBack && viewer.open) addToHistory(); // it was opened again in the meantime
    else if (!history.state?.isViewing) viewer.close();
    else if (pictures.length && !viewer.open) open(index);
    isGoingBack = false;
    // Returning to a URL with a fragment takes the focus from the picture's button.
    setTimeout(() => {
      if (viewer.open) return;
      if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
      opener = null;
    });
  });
});
