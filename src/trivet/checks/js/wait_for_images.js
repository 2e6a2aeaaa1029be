// Waits for the fonts and images that a capture will show.

async function main({ isWhole, timeout }) {
  await settle();
  const images = allElements().filter((element) => element.localName === "img" && !element.complete
    && isRendered(element) && (isWhole || element.getBoundingClientRect().top < innerHeight));
  for (const image of images) image.loading = "eager";
  // Not setTimeout, which a test may have paused.
  const expiry = new Promise((resolve) => AbortSignal.timeout(timeout).addEventListener("abort", resolve));
  await Promise.race([Promise.allSettled(images.map((image) => image.decode())), expiry]);
}
