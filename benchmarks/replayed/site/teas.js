// Five requests at a time, as a page with a few widgets makes them.
const count = Number(new URLSearchParams(location.search).get("requests"));
const names = new Set();
await Promise.all([0, 1, 2, 3, 4].map(async (first) => {
  for (let number = first; number < count; number += 5)
    names.add((await (await fetch(`/api/${number}.json`)).json()).name);
}));
console.log(`${names.size} teas`);
