import { one } from "../api.js";
import { h } from "../dom.js";
import {
  address, badge, card, columns, day, details, field, heading, link, muted, rows, up,
} from "../parts.js";

const DAY = 24 * 60 * 60 * 1000;

export const trailTo = (service) => [up("Services", "services"), link("services", service)];
const replicas = (target) => `${target.ready} of ${target.desired} ready`;
const health = (target) => badge(target.ready < target.desired ? "degraded" : "healthy");

function age(date) {
  if (!date) return "Unknown";
  const days = Math.floor((Date.now() - Date.parse(date)) / DAY);
  return new Intl.RelativeTimeFormat("en-GB", { numeric: "auto" }).format(-days, "day");
}

export async function revision(key) {
  const revision = await one("revisions", key);
  const noTargets = revision.targets_known
    ? "No target runs this revision." : "Unknown, because no reconciler has reported.";
  return [
    heading(revision.name, { trail: trailTo(revision.service), summary: revision.summary }),
    card("Details", details({
      "Owner": revision.owner,
      "Release date": day(revision.released),
      "Released": age(revision.released),
      "Digest": revision.digest.slice(0, 12),
      "Source": link("sources", revision.source),
      "Declares": revision.dependencies.join(", ") || "No dependencies",
    })),
    columns(
      card("Targets", rows(revision.targets, noTargets,
        (target) => [link("targets", target), health(target), replicas(target)])),
      card("Attestations", rows(revision.attestations, "Nothing is attested.",
        (claim) => [claim, badge("accepted")]))),
  ];
}

export async function target(key) {
  const target = await one("targets", key);
  return [
    heading(target.name, { trail: trailTo(target.service), status: health(target) }),
    card("Details", details({
      Environment: target.environment,
      Replicas: replicas(target),
      Revision: link("revisions", target.revision),
    })),
  ];
}

function revisionPicker(revisions, before, after) {
  const choice = (id, chosen) => h("select", { id }, revisions.map(
    ({ key, version }) => new Option(version, key, false, key === chosen.key)));
  const [from, to] = [choice("from", before), choice("to", after)];
  function onsubmit(event) {
    event.preventDefault();
    location.hash = address("compare", from.value, to.value);
  }
  return h("form", { "class": "picker", "aria-label": "Choose revisions", onsubmit },
    field("From", from), field("To", to), h("button", { type: "submit" }, "Compare"));
}

export async function comparison(beforeKey, afterKey) {
  const { before, after, changes, ...dependencies } = await one("comparisons", beforeKey, afterKey);
  const { revisions } = await one("services", after.service.key);
  const marked = ["added", "removed", "kept"].flatMap(
    (change) => dependencies[change].map((name) => [name, badge(change)]));
  return [
    heading(`Compare ${before.version} with ${after.version}`, {
      trail: trailTo(after.service),
      summary: ["From ", link("revisions", before), " to ", link("revisions", after), "."],
    }),
    revisionPicker(revisions, before, after),
    columns(
      card("Changes", rows(changes, "No field differs.", (change) => [[
        h("h3", {}, change.field),
        details({ Before: change.before || "None", After: change.after || "None" }, "change"),
      ]])),
      card("Dependencies", rows(marked, "Neither declares any.", (row) => row))),
  ];
}
