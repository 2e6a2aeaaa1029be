// Waits for the fonts and images that a screenshot will show.

async function main({ isWhole, timeout }) {
  await settle();
  const images = allElements().filter((element) => element.localName === "img" && !element.complete
    && isRendered(element) && (isWhole || element.getBoundingClientRect().top < innerHeight));
  for (const image of images) image.loading = "eager";
  // Avoid setTimeout, because the test may have paused the clock.
  const expiry = new Promise((resolve) => AbortSignal.timeout(timeout).addEventListener("abort", resolve));
  await Promise.race([Promise.allSettled(images.map((image) => image.decode())), expiry]);
}
