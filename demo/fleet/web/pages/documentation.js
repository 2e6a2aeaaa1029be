import { one } from "../api.js";
import { draw } from "../diagram.js";
import { h } from "../dom.js";
import { card, heading, muted } from "../parts.js";
import { trailTo } from "./revisions.js";

const undrawn = (error) =>
  h("p", { class: "notice bad", role: "alert" }, `The diagram could not be drawn. ${error.message}`);

export async function documentation(key) {
  const service = await one("services", key);
  const title = heading(`${service.name} documentation`, { trail: trailTo(service) });
  if (!service.documentation) return [title, muted("This service's contract has none.")];
  const { text, diagram } = service.documentation;
  const drawing = await draw(diagram, `How ${service.name} works`).catch(undrawn);
  return [title, card("How it works", h("p", {}, text), drawing)];
}
