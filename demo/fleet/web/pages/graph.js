import { all } from "../api.js";
import { fill, h } from "../dom.js";
import { layOut } from "../layout.js";
import { badge, columns, heading, link, muted, remember } from "../parts.js";
import { edgeCards } from "./edges.js";

const ARROWHEAD = 8; // its length in pixels

function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const arrowhead = () => svg("marker", {
  id: "arrowhead", markerUnits: "userSpaceOnUse", overflow: "visible",
}, svg("polygon", { points: `0,-4.5 ${ARROWHEAD},0 0,4.5` }));

function sized(element, lengths) {
  for (const [name, pixels] of Object.entries(lengths)) element.style[name] = `${pixels}px`;
  return element;
}

function line(edge, places, box) {
  const [from, to] = [places.get(edge.consumer.key), places.get(edge.provider.key)];
  const [x1, y1] = [from.x + box.width, from.y + box.height / 2];
  const [x2, y2] = [to.x - ARROWHEAD, to.y + box.height / 2];
  const middle = (x1 + x2) / 2;
  const path = svg("path", { d: `M${x1} ${y1} C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}` });
  path.classList.toggle("undeclared", !edge.declared);
  path.classList.toggle("unused", !edge.observed);
  return path;
}

export async function graph(query) {
  const services = await all("services");
  const title = heading("Dependency graph", {
    summary: "An arrow leads from a service to one that it depends on.",
  });
  if (!services.length) return [title, muted("No contract has been read yet.")];

  const { places, box, width, height } = layOut(services);
  const edges = services.flatMap((service) => service.dependencies);
  const lines = new Map(edges.map((edge) => [edge, line(edge, places, box)]));
  const nodes = new Map([...places].map(([key, place]) => [key, node(place)]));
  const selection = h("section", { "class": "stack", "aria-label": "Selection" });

  function node({ service, x, y }) {
    const onclick = () => select(nodes.get(service.key).ariaPressed === "true" ? null : service.key);
    const onkeydown = (event) => {
      if (event.key === "Escape") select(null);
      const next = {
        ArrowRight: service.dependencies[0]?.provider,
        ArrowLeft: service.dependents[0]?.consumer,
      }[event.key];
      if (!next) return;
      event.preventDefault();
      nodes.get(next.key).focus();
    };
    const button = h("button", { type: "button", onclick, onkeydown }, service.name);
    button.ariaDescription = service.status;
    button.classList.toggle("degraded", service.status === "degraded");
    button.classList.toggle("no-contract", !service.revisions.length);
    return sized(button, { left: x, top: y, ...box });
  }

  function select(key) {
    remember("selected", key);
    paint(key);
  }

  function paint(selected) {
    for (const [key, button] of nodes) button.ariaPressed = String(key === selected);
    for (const [{ consumer, provider }, path] of lines) {
      const isLit = path.classList.toggle("lit", [consumer.key, provider.key].includes(selected));
      if (isLit) drawing.append(path); // on top, since lines share their arrowheads' places
    }
    const service = places.get(selected)?.service;
    fill(selection, !service ? muted("Select a service to see its dependencies.") : [
      h("div", { class: "title" }, h("h2", {}, link("services", service)), badge(service.status)),
      columns(edgeCards(service)),
    ]);
  }

  const drawing = svg("svg", { "aria-hidden": true }, arrowhead(), ...lines.values());
  const canvas = h("div", { "class": "graph", "role": "group", "aria-label": "Services" },
    drawing, [...nodes.values()]);
  const scroller = h("div", { class: "scroll" }, sized(canvas, { width, height }));
  paint(query.get("selected"));
  // On a narrow screen the selected service may start out of sight.
  const start = places.get(query.get("selected"))?.x ?? 0;
  requestAnimationFrame(() => scroller.scrollTo(start + (box.width - scroller.clientWidth) / 2, 0));
  return [
    title,
    h("div", { class: "card" },
      scroller,
      muted("Dashed: observed only. Dotted: declared only. Amber box: degraded. ",
        "Dashed box: no contract. ",
        "The left and right arrow keys follow a line, and Escape clears the selection.")),
    selection,
  ];
}
