import { all, one } from "../api.js";
import { h } from "../dom.js";
import { badge, card, count, details, heading, link, rows, up } from "../parts.js";

const RECORDS = { contracts: "contract", traces: "call", targets: "target" };

const health = (source) => badge(source.healthy ? "healthy" : "unhealthy");
const records = (source) => count(source.records, RECORDS[source.kind]);

export async function sources() {
  return [
    heading("Sources", { summary: "Where Fleet's knowledge comes from." }),
    card("All sources", rows(await all("sources"), "No source is set up.",
      (source) => [link("sources", source), health(source), records(source)])),
  ];
}

export async function source(key) {
  const source = await one("sources", key);
  return [
    heading(source.name, { trail: up("Sources", "sources"), status: health(source) }),
    card("Details", details({ Provides: source.kind, Read: records(source) })),
    source.problem && card("Problem", h("p", { class: "notice bad" }, source.problem)),
  ];
}
