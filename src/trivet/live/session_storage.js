// Adds the given items to this origin's session storage, and returns the origin and all its items.
(items) => {
  // A document with no origin of its own, such as a sandboxed frame, has no storage.
  if (origin === "null") return [origin, []];
  for (const [name, value] of items) sessionStorage.setItem(name, value);
  const names = Array.from({ length: sessionStorage.length }, (_, at) => sessionStorage.key(at));
  return [origin, names.map((name) => [name, sessionStorage.getItem(name)])];
}
