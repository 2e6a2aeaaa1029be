import { all, one } from "../api.js";
import { fill, h } from "../dom.js";
import {
  address, badge, button, card, columns, count, details, field, heading, link, muted, remember,
  table, up,
} from "../parts.js";
import { edgeCards } from "./edges.js";

export async function services(query) {
  const everything = await all("services");
  const search = h("input", { id: "search", type: "search", value: query.get("q") ?? "" });
  const status = h("p", { class: "muted", role: "status" });
  const results = h("div");

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    const found = everything.filter(({ name, owner, summary }) =>
      words.every((word) => `${name} ${owner} ${summary}`.toLowerCase().includes(word)));
    status.textContent = `${found.length} of ${count(everything.length, "service")}`;
    fill(results, !found.length ? muted("No service matches.") : table(found, {
      Service: (service) => link("services", service),
      Summary: (service) => service.summary,
      Owner: (service) => service.owner,
      Version: (service) => service.version,
      Status: (service) => badge(service.status),
    }, ["Summary", "Owner"]));
  }

  search.addEventListener("input", () => {
    remember("q", search.value);
    filter();
  });
  filter();
  return [
    heading("Services", { summary: "Search by name, owner or what a service does." }),
    h("div", { class: "card" }, h("search", {}, field("Search services", search)), status, results),
  ];
}

export async function service(key) {
  const service = await one("services", key);
  const [newest, previous] = service.revisions;
  return [
    heading(service.name, {
      trail: up("Services", "services"), status: badge(service.status), summary: service.summary,
    }),
    h("div", { class: "actions" },
      service.documentation && button("Documentation", address("docs", key)),
      previous && button("Compare revisions", address("compare", previous.key, newest.key)),
      button("Show in graph", `${address("graph")}?${new URLSearchParams({ selected: key })}`)),
    columns(
      card("Details", details({ "Owner": service.owner, "Latest version": service.version })),
      card("Revisions", !newest ? muted("None is known.") : table(service.revisions, {
        "Revision": (revision) => link("revisions", revision),
        "Runs in": ({ targets, targets_known }) => targets.map((each) => each.environment).join(", ")
          || (targets_known ? "Nowhere" : "Unknown"),
      }))),
    columns(edgeCards(service)),
  ];
}
