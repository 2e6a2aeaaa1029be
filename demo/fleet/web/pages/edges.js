import { one } from "../api.js";
import { h } from "../dom.js";
import { address, badge, card, count, details, heading, link, rows, up } from "../parts.js";

export const edgeBadge = (edge) =>
  edge.provider_known ? evidenceBadge(edge) : badge("unknown provider");

function evidenceBadge({ declared, observed }) {
  if (declared && observed) return badge("declared and observed");
  return badge(declared ? "declared only" : "observed only");
}

export function edgeCards(service) {
  const towards = (end) => (edge) => [
    link("services", edge[end]),
    end === "provider" ? edgeBadge(edge) : evidenceBadge(edge),
    h("a", {
      "href": address("edges", edge.key),
      "aria-label": `${count(edge.calls, "call")} from ${edge.name}`,
    }, count(edge.calls, "call")),
  ];
  const none = service.revisions.length ? "No other service." : "Unknown.";
  return [
    card("Depends on", rows(service.dependencies, none, towards("provider"))),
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
