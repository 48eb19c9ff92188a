// The topology as a graph. CSS lays its layers out, side by side or one below the other, and the
// edges are drawn between wherever the nodes have come to be.

import { byId, html, show, svg } from "./dom.js";
import * as format from "./format.js";

/**
 * A component or, where an edge skips a layer, the lane that keeps its way free.
 * @typedef {{component?: Component, inputs: Place[], rank: number}} Place
 */

/** @param {Component[]} components */
function layOut(components) {
  /** @type {Place[][]} */
  const layers = [];
  /** @type {Map<string, {place: Place, depth: number}[]>} Each component, then its lanes. */
  const trails = new Map();
  for (const component of components) {
    const senders = [...new Set(component.inputs.map(({ from }) => from))];
    const above = senders.map((name) => trails.get(name) ?? []);
    const depth = Math.max(0, ...above.map((trail) => (trail[0]?.depth ?? 0) + 1));
    /** @type {(place: Place, at: number) => {place: Place, depth: number}} */
    const put = (place, at) => {
      (layers[at] ??= []).push(place);
      return { place, depth: at };
    };
    for (const trail of above) {
      for (let last = trail.at(-1); last && last.depth < depth - 1; last = trail.at(-1)) {
        trail.push(put({ inputs: [last.place], rank: 0 }, last.depth + 1));
      }
    }
    const inputs = above.flat().flatMap((step) => (step.depth === depth - 1 ? [step.place] : []));
    trails.set(component.name, [put({ component, inputs, rank: 0 }, depth)]);
  }
  // Edges seldom cross if each place is near the mean of its inputs.
  /** @param {Place} place */
  const pull = ({ inputs }) => inputs.reduce((sum, { rank }) => sum + rank / inputs.length, 0);
  for (const layer of layers) {
    layer.sort((one, other) => pull(one) - pull(other));
    layer.forEach((place, at) => (place.rank = at - layer.length / 2));
  }
  return layers;
}

/**
 * @param {string} name
 * @param {number} share
 * @param {string} tone
 */
function meter(name, share, tone) {
  return html(
    `span.meter.${tone}`,
    {},
    html("span", {}, name),
    html("b", {}, format.percent(share)),
    svg(
      "svg",
      { "aria-hidden": "true" },
      svg("rect", { width: format.percent(share), height: "100%" }),
    ),
  );
}

/**
 * @param {Component} component
 * @param {Status} status
 * @param {boolean} selected
 */
function node(component, status, selected) {
  const marked = component.name === status.bottleneck;
  const mark = status.state === "flowing" ? "bottleneck" : "stuck";
  const tasks = component.tasks.length > 1 ? ` × ${component.tasks.length}` : "";
  return html(
    `button.node.${marked ? mark : ""}`,
    { type: "button", value: component.name, "aria-expanded": String(selected) },
    marked && html("span.flag", {}, mark === "stuck" ? "Stuck here" : "Bottleneck"),
    html(
      "span.title",
      {},
      html("b", {}, component.name),
      html("small", {}, component.kind + tasks),
    ),
    html("strong", {}, format.rate(component.rate)),
    html(
      "span.meter",
      {},
      html("span", {}, "Latency"),
      html("b", {}, format.latency(component.latency_seconds)),
    ),
    meter("Load", Math.min(component.busy + component.full, 1), "accent"),
    meter("Back-pressure", component.back_pressure, "warn"),
    component.waiting &&
      html("span.wait", {}, `Waiting for ${format.duration(component.waiting.seconds)}`),
  );
}

/**
 * @param {DOMRect} from
 * @param {DOMRect} to
 * @param {boolean} across Whether the layers are side by side.
 * @param {boolean} isLane Whether it goes on through `to`.
 */
function curve(from, to, across, isLane) {
  const arrow = isLane ? "" : across ? "m-6 -5l6 5l-6 5" : "m-5 -6l5 6l5 -6";
  const gap = isLane ? 0 : 3;
  if (across) {
    const [y1, y2] = [from.y + from.height / 2, to.y + to.height / 2];
    const bend = (from.right + to.left - 8) / 2;
    const end = isLane ? to.right : to.left - gap;
    return `M${from.right} ${y1}C${bend} ${y1} ${bend} ${y2} ${to.left - 8} ${y2}H${end}${arrow}`;
  }
  const [x1, x2] = [from.x + from.width / 2, to.x + to.width / 2];
  const bend = (from.bottom + to.top - 8) / 2;
  const end = isLane ? to.bottom : to.top - gap;
  return `M${x1} ${from.bottom}C${x1} ${bend} ${x2} ${bend} ${x2} ${to.top - 8}V${end}${arrow}`;
}

/**
 * The component whose output passes through `place`.
 * @param {Place | undefined} place
 * @returns {Component | undefined}
 */
function senderAt(place) {
  return place && (place.component ?? senderAt(place.inputs[0]));
}

/** @param {Place[]} places In the order of their elements. */
function drawEdges(places) {
  const nodes = byId("nodes");
  const origin = nodes.getBoundingClientRect();
  const boxes = [...nodes.querySelectorAll(".node, .lane")].map((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return new DOMRect(x - origin.x, y - origin.y, width, height);
  });
  const across = getComputedStyle(nodes).flexDirection === "row";
  const edges = places.flatMap((place, at) =>
    place.inputs.map((input) => {
      const [from, to] = [boxes[places.indexOf(input)], boxes[at]];
      const moving = (senderAt(input)?.rate ?? 0) > 0 && place.component?.rate !== 0;
      const path = from && to ? curve(from, to, across, !place.component) : "";
      return svg("path", { d: path, class: moving && "moving" });
    }),
  );
  show(byId("edges"), ...edges);
}

/**
 * @param {Job} job
 * @param {Status} status
 * @param {string | null} selected
 */
export function showGraph(job, status, selected) {
  const layers = layOut(job.components);
  /** @param {Place} place */
  const element = ({ component }) =>
    component ? node(component, status, component.name === selected) : html("div.lane", {});
  show(byId("nodes"), ...layers.map((layer) => html("div.layer", {}, ...layer.map(element))));
  drawEdges(layers.flat());
}
