// The lists and tables below the graph.

import { html } from "./dom.js";
import * as format from "./format.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} id
 * @param {string} title
 * @param {Element[]} items
 * @param {string} whenEmpty
 * @param {Child} [footer]
 */
function panel(id, title, items, whenEmpty, footer) {
  const list = html("ul", { tabindex: 0, "aria-label": title }, ...items);
  const content = items.length > 0 ? [list, footer] : [html("p.empty", {}, whenEmpty)];
  return html("section.panel", { id }, html("h2", {}, title), ...content);
}

/**
 * @param {Child} name
 * @param {Child} side
 * @param {...Child} rest
 */
function item(name, side, ...rest) {
  return html("li", {}, html("p.lead", {}, html("b", {}, name), side), ...rest);
}

/**
 * @param {string} tone
 * @param {string} text
 */
function badge(tone, text) {
  return html(`span.badge.${tone}`, {}, text);
}

/** @param {[string, string | false][]} pairs Those without a value are left out. */
function facts(pairs) {
  const entries = pairs.map(
    ([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value)),
  );
  return html("dl", {}, ...entries);
}

/**
 * @param {Component} component
 * @param {string} whileMoving
 */
function condition({ waiting, rate, pending }, whileMoving) {
  if (waiting) return badge("bad", `Waiting for ${format.duration(waiting.seconds)}`);
  if (rate > 0) return badge("good", whileMoving);
  return pending > 0 ? badge("warn", "Held up") : badge("", "Idle");
}

/** @param {Component["gauges"]} gauges */
function lagOf({ lag_records: records, lag_bytes: bytes, lag_seconds: seconds }) {
  const parts = [
    typeof records === "number" && format.counted(records, "record"),
    typeof bytes === "number" && format.bytes(bytes),
    typeof seconds === "number" && format.duration(seconds),
  ];
  return parts.filter(Boolean).join(", ") || "unknown";
}

/** @param {Component} spout */
function source(spout) {
  const oldest = Math.max(...spout.tasks.map((task) => task.oldest_pending_seconds ?? 0));
  const checkpoints = spout.tasks.flatMap(({ index, checkpoint, checkpoint_age_seconds: age }) => {
    if (!checkpoint) return [];
    const name = spout.tasks.length > 1 ? `Checkpoint of task ${index}` : "Checkpoint";
    const moved = `${name}, moved ${format.duration(age ?? 0)} ago`;
    return [html("p.note", {}, moved), html("code", {}, checkpoint)];
  });
  return item(
    spout.name,
    condition(spout, "Reading"),
    spout.waiting && html("p.reason", {}, spout.waiting.reason),
    facts([
      ["Lag", lagOf(spout.gauges)],
      ["Read", format.whole(spout.counters.read ?? 0)],
      ["Unacked", format.whole(spout.pending)],
      ["Oldest unacked", spout.pending > 0 ? format.latency(oldest) : format.unknown],
    ]),
    ...checkpoints,
  );
}

/** @param {Component} bolt */
function server(bolt) {
  const { indexed, deleted, retries } = bolt.counters;
  return item(
    bolt.name,
    condition(bolt, "Answering"),
    bolt.waiting && html("p.reason", {}, bolt.waiting.reason),
    facts([
      ["Indexed", indexed !== undefined && format.whole(indexed)],
      ["Deleted", Boolean(deleted) && format.whole(deleted ?? 0)],
      ["Retries", retries !== undefined && format.whole(retries)],
      ["Under way", format.whole(bolt.pending)],
      ["Latency", format.latency(bolt.latency_seconds)],
    ]),
    bolt.target && html("code", {}, bolt.target),
  );
}

/** @param {Link} link */
function linkText(link) {
  const losses = link.losses > 0 ? `, lost ${format.counted(link.losses, "time")}` : "";
  const sent = format.bytes(link.sent_bytes_per_second);
  const received = format.bytes(link.received_bytes_per_second);
  return (link.up ? `${sent}/s out, ${received}/s in` : "down") + losses;
}

/** @param {Job} job */
function workers(job) {
  return job.workers.map(({ address, seconds, tasks, links }, at) => {
    let state = badge("good", `Up ${format.duration(seconds ?? 0)}`);
    if (links.some((link) => !link.up)) state = badge("warn", "Misses a link");
    if (seconds === null) state = badge("bad", "Not heard from");
    return item(
      `Worker ${at}${at === job.worker ? " (this one)" : ""}`,
      state,
      html("p.note", {}, `${address ?? ""} · ${format.counted(tasks, "task")}`),
      facts(links.map((link) => [`Link to worker ${link.peer}`, linkText(link)])),
    );
  });
}

/**
 * @param {Job} job
 * @param {{time: number, worker: number}} event
 * @param {...(string | false)} rest
 */
function origin(job, { time, worker }, ...rest) {
  const parts = [format.clock(time), job.workers.length > 1 && `worker ${worker}`, ...rest];
  return html("p.note", {}, parts.filter(Boolean).join(" · "));
}

/**
 * @param {Job} job
 * @param {Status} status
 */
export function panels(job, status) {
  const spouts = job.components.filter(({ kind }) => kind === "spout");
  const clients = job.components.filter(
    (each) => each.kind === "bolt" && (each.target ?? each.waiting ?? "retries" in each.counters),
  );
  const errors = status.errors.map((entry) =>
    html(
      `li.${entry.level}`,
      {},
      origin(job, entry, entry.level, entry.repeats > 1 && format.counted(entry.repeats, "time")),
      html("p", {}, entry.message),
    ),
  );
  const letters = status.dead_letters.map((letter) =>
    html(
      "li",
      {},
      origin(job, letter, `refused by ${letter.component}`, letter.place),
      html("p", {}, letter.reason),
      letter.original && html("code", {}, letter.original),
    ),
  );
  const file = html("p.note.footer", {}, `This worker's file: ${job.dead_letter_file}`);
  return [
    panel("sources", "Sources", spouts.map(source), ""),
    panel("servers", "Servers", clients.map(server), "No bolt has named one."),
    panel("errors", "Recent errors", errors, "None so far."),
    panel("letters", "Recent dead letters", letters, "None so far.", file),
    job.workers.length > 1 && panel("workers", "Workers", workers(job), ""),
  ];
}

/** @type {[string, (task: Task) => string][]} */
const taskColumns = [
  ["Task", (task) => String(task.index)],
  ["Worker", (task) => String(task.worker)],
  ["Thread", (task) => String(task.thread)],
  ["Rate", (task) => format.rate(task.rate)],
  ["Latency", (task) => format.latency(task.latency_seconds)],
  ["Busy", (task) => format.percent(task.busy)],
  ["Full", (task) => format.percent(task.full)],
  ["Back-pressure", (task) => format.percent(task.back_pressure)],
  ["Pending", (task) => format.whole(task.pending)],
  ["Waiting", (task) => task.waiting?.reason ?? format.unknown],
];

/**
 * Each task of a component, and its counters and gauges.
 * @param {Component} component
 */
export function details(component) {
  const heads = taskColumns.map(([name]) => html("th", { scope: "col" }, name));
  const rows = component.tasks.map((task) =>
    html("tr", {}, ...taskColumns.map(([, text]) => html("td", {}, text(task)))),
  );
  const figures = [...Object.entries(component.counters), ...Object.entries(component.gauges)];
  return [
    html("h3", {}, component.name),
    facts(figures.map(([name, value]) => [name, format.whole(value)])),
    html(
      "div.scroll",
      { tabindex: 0, role: "group", "aria-label": "Tasks" },
      html("table", {}, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...rows)),
    ),
  ];
}
