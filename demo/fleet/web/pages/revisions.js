import { one } from "../api.js";
import {
  badge, card, columns, day, details, heading, link, muted, rows, table, up,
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
      card("Targets", rows(revision.targets, "No target runs this revision.",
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

export async function comparison(beforeKey, afterKey) {
  const { before, after, changes, ...dependencies } = await one("comparisons", beforeKey, afterKey);
  const marked = ["added", "removed", "kept"].flatMap(
    (change) => dependencies[change].map((name) => [name, badge(change)]));
  return [
    heading(`Compare ${before.version} with ${after.version}`, {
      trail: trailTo(after.service),
      summary: ["From ", link("revisions", before), " to ", link("revisions", after), "."],
    }),
    columns(
      card("Changes", !changes.length ? muted("No field differs.") : table(changes, {
        Field: (change) => change.field,
        Before: (change) => change.before,
        After: (change) => change.after,
      })),
      card("Dependencies", rows(marked, "Neither declares any.", (row) => row))),
  ];
}
