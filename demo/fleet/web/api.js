export class ApiError extends Error {
  constructor(status, detail) {
    super(detail ?? `The server answered ${status}.`);
    this.status = status;
  }
}

export const path = (...parts) => `/${parts.map(encodeURIComponent).join("/")}`;

// The API's paths start at Fleet's own folder, which need not be the root of its host.
async function request(url, options) {
  const response = await fetch(`.${url}`, options).catch(() => {
    throw new ApiError(0, "The server could not be reached.");
  });
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer) throw new ApiError(response.status, answer?.detail);
  return answer;
}

export const one = async (...parts) => (await request(path("api", ...parts))).item;

export async function all(collection) {
  const first = await request(path("api", collection, "page", 1));
  const items = first.items;
  for (let page = first; page.next; items.push(...page.items)) {
    page = await request(page.next);
    // Pages of different snapshots can skip or repeat an item.
    if (page.snapshot !== first.snapshot) return all(collection);
  }
  return items;
}

export async function submit(form, ...parts) {
  const body = new URLSearchParams(new FormData(form));
  return (await request(path("api", ...parts), { method: "POST", body })).item;
}
