// Places services in columns, each to the right of those that call it.
const WIDE = { box: { width: 136, height: 40 }, step: { x: 248, y: 72 } };
// On a phone, part of the third column shows that the graph scrolls.
const NARROW = { box: { width: 108, height: 40 }, step: { x: 144, y: 72 } };
const MARGIN = 6; // room for a focus ring

export function layOut(services) {
  const { box, step } = matchMedia("(max-width: 640px)").matches ? NARROW : WIDE;
  const callers = new Map(
    services.map(({ key, dependents }) => [key, dependents.map((edge) => edge.consumer.key)]));
  const depths = new Map();
  function depthOf(key) {
    if (!depths.has(key)) {
      depths.set(key, -1); // a cycle that comes back here stops
      depths.set(key, Math.max(-1, ...callers.get(key).map(depthOf)) + 1);
    }
    return depths.get(key);
  }

  const grouped = Object.values(Object.groupBy(services, ({ key }) => depthOf(key)));
  const tallest = Math.max(...grouped.map((column) => column.length));
  const places = new Map();
  // Lines cross less when a service stands level with its callers.
  const level = ({ key }) =>
    callers.get(key).reduce((sum, caller) => sum + (places.get(caller)?.y ?? 0), 0)
    / (callers.get(key).length || 1);
  grouped.forEach((column, across) => {
    column.sort((a, b) => level(a) - level(b)).forEach((service, down) => {
      const row = down + (tallest - column.length) / 2;
      places.set(service.key, { service, x: MARGIN + across * step.x, y: MARGIN + row * step.y });
    });
  });
  return {
    places,
    box,
    width: 2 * MARGIN + (grouped.length - 1) * step.x + box.width,
    height: 2 * MARGIN + (tallest - 1) * step.y + box.height,
  };
}
