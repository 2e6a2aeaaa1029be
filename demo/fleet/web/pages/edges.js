import { one } from "../api.js";
import { h } from "../dom.js";
import { address, badge, card, count, details, heading, link, rows, up } from "../parts.js";

export function edgeBadge({ declared, observed }) {
  if (declared && observed) return badge("declared and observed");
  return badge(declared ? "declared only" : "observed only");
}

export function edgeCards(service) {
  const towards = (end) => (edge) => [
    link("services", edge[end]),
    edgeBadge(edge),
    h("a", {
      "href": address("edges", edge.key),
      "aria-label": `${count(edge.calls, "call")} from ${edge.name}`,
    }, count(edge.calls, "call")),
  ];
  return [
    card("Depends on", rows(service.dependencies, "No other service.", towards("provider"))),
    card("Used by", rows(service.dependents, "No other service.", towards("consumer"))),
  ];
}

export async function edge(key) {
  const edge = await one("edges", key);
  return [
    heading(edge.name, { trail: up("Graph", "graph"), status: edgeBadge(edge) }),
    card("Details", details({
      "Consumer": link("services", edge.consumer),
      "Provider": link("services", edge.provider),
      "In the contract": edge.declared ? "Yes" : "No",
      "Calls observed": edge.calls,
    })),
  ];
}
