import { all } from "../api.js";
import { h } from "../dom.js";
import { badge, card, columns, details, heading, link, rows } from "../parts.js";
import { alertRows } from "./alerts.js";
import { edgeBadge } from "./edges.js";

export async function overview() {
  const [services, edges, alerts, sources] = await Promise.all(
    ["services", "edges", "alerts", "sources"].map(all));
  const targets = services.flatMap((each) => each.revisions).flatMap((each) => each.targets);
  const open = alerts.filter((each) => !each.acknowledgement);
  const drifting = edges.filter((each) => each.declared !== each.observed || !each.provider_known);
  const unhealthy = sources.filter((each) => !each.healthy);
  return [
    heading("Overview", { summary: "What runs, what it depends on, and what needs attention." }),
    details({
      "Services": services.length,
      "Targets": sources.some((each) => each.kind === "targets") ? targets.length : "Unknown",
      "Dependencies": edges.length,
      "Open alerts": open.length,
    }, "figures"),
    columns(
      h("div", { class: "stack" },
        card("Open alerts", alertRows(open, "No alert is open.")),
        card("Dependency drift", rows(drifting, "Contracts and traffic agree.",
          (edge) => [link("edges", edge), edgeBadge(edge)])),
        card("Unhealthy sources", rows(unhealthy, "Every source is healthy.",
          (source) => [link("sources", source), badge("unhealthy")]))),
      card("Services", rows(services, "No contract has been read yet.",
        (service) => [link("services", service), badge(service.status)]))),
  ];
}
