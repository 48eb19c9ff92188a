// The four headline figures, each with its last minutes.

import { html, svg } from "./dom.js";
import * as format from "./format.js";

const width = 300;
const height = 56;
const shortestSpan = 60;
/** Points that are more seconds apart than this are not joined. */
const longestGap = 4;

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {keyof Figures} figure
 * @property {(value: number) => string} text
 * @property {(job: Job) => string} note
 * @property {string} tone
 * @property {number} [top]
 */

/** @type {Chart[]} */
const definitions = [
  {
    title: "Throughput",
    figure: "acked",
    text: format.rate,
    note: (job) => `${format.compact(job.totals.acked)} of ${format.compact(job.totals.read)} done`,
    tone: "accent",
  },
  {
    title: "Latency",
    figure: "latency_seconds",
    text: format.latency,
    note: () => "read to ack",
    tone: "accent",
  },
  {
    title: "Back-pressure",
    figure: "back_pressure",
    text: format.percent,
    note: () => "on the sources",
    tone: "warn",
    top: 1,
  },
  {
    title: "Dead letters",
    figure: "dead_letters",
    text: format.rate,
    note: (job) => `${format.compact(job.totals.dead_letters)} in all`,
    tone: "bad",
  },
];

/**
 * Splits a series where it has no value.
 * @param {number[]} times
 * @param {(number | null)[]} values
 */
function stretchesOf(times, values) {
  /** @type {{time: number, value: number}[][]} */
  const stretches = [];
  let last = -Infinity;
  times.forEach((time, at) => {
    const value = values[at] ?? null;
    if (value === null) return;
    if (time - last > longestGap) stretches.push([]);
    stretches.at(-1)?.push({ time, value });
    last = time;
  });
  return stretches;
}

/**
 * @param {Chart} chart
 * @param {Status["history"]} history
 */
function plot(chart, history) {
  const end = history.time.at(-1) ?? 0;
  const span = Math.max(end - (history.time[0] ?? 0), shortestSpan);
  const stretches = stretchesOf(history.time, history[chart.figure]);
  const peak = Math.max(0, ...stretches.flat().map(({ value }) => value));
  const top = chart.top ?? (peak || 1);

  /** @param {{time: number}} point */
  const x = ({ time }) => (width * (1 - (end - time) / span)).toFixed(1);
  /** @param {{value: number}} point */
  const y = ({ value }) => (height * (1 - value / top)).toFixed(1);
  /** @param {{time: number, value: number}[]} points */
  const line = (points) => `M${points.map((point) => `${x(point)} ${y(point)}`).join("L")}h0`;
  /** @param {{time: number, value: number}[]} points */
  const area = (points) => `${line(points)}V${height}H${x(points[0] ?? { time: end })}Z`;

  return [
    svg(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("path", { class: "area", d: stretches.map(area).join("") }),
      svg("path", { class: "line", d: stretches.map(line).join("") }),
    ),
    html(
      "p.axis",
      {},
      html("span", {}, span < 120 ? `${Math.round(span)} s` : `${Math.round(span / 60)} min`),
      html("span", {}, peak > 0 && `peak ${chart.text(peak)}`),
    ),
  ];
}

/**
 * @param {Job} job
 * @param {Status["history"]} history
 */
export function charts(job, history) {
  return definitions.map((chart) => {
    const value = job.now[chart.figure];
    return html(
      `section.chart.${chart.tone}`,
      {},
      html("h2", {}, chart.title),
      html(
        "p.headline",
        {},
        html("strong", {}, value === null ? format.unknown : chart.text(value)),
        html("span", {}, chart.note(job)),
      ),
      ...plot(chart, history),
    );
  });
}
