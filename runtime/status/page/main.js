// Asks for the status once a second, and shows it.

import { charts } from "./charts.js";
import { byId, html, show } from "./dom.js";
import * as format from "./format.js";
import { showGraph } from "./graph.js";
import { details, panels } from "./panels.js";

const period = 1000;
const patience = 5000;

/** @type {Record<Status["state"], string>} */
const tones = {
  starting: "",
  flowing: "good",
  idle: "",
  stalled: "bad",
  stopping: "warn",
  finished: "good",
  stopped: "",
  failed: "bad",
};

/** @type {Status | null} */
let status = null;
/** Why the last request failed, if it did. */
let trouble = "";
let paused = false;
/** @type {string | null} The name of the component whose details are open. */
let selected = null;

function verdict() {
  const since = status ? `These figures are from ${format.clock(status.time)}.` : "";
  if (paused) return { word: "Paused", tone: "", reason: since };
  if (trouble || !status) return { word: "No answer", tone: "bad", reason: `${trouble} ${since}` };
  const word = status.state.replace(/^./, (first) => first.toUpperCase());
  const lead = status.state === "flowing" && status.bottleneck !== null ? "Bottleneck: " : "";
  return { word, tone: tones[status.state], reason: lead + status.reason };
}

function render() {
  const { word, tone, reason } = verdict();
  const job = status?.job;
  document.title = [word, job?.topology, "Freshet"].filter(Boolean).join(" · ");
  document.body.classList.toggle("stale", trouble !== "");
  show(byId("pause"), paused ? "Resume" : "Pause");
  show(
    byId("verdict"),
    html(`p.verdict.${tone}`, {}, html("strong", {}, word), html("span", {}, reason)),
  );
  // The reason has figures that change each second, which would never let a screen reader rest.
  show(byId("announcement"), word);
  byId("topology").hidden = !job;
  if (!status || !job) return;

  const place = job.workers.length > 1 && `worker ${job.worker} of ${job.workers.length}`;
  const uptime = `up ${format.duration(job.workers[job.worker]?.seconds ?? 0)}`;
  const component = job.components.find(({ name }) => name === selected);
  show(byId("name"), job.topology);
  show(byId("where"), [place, uptime].filter(Boolean).join(" · "));
  show(byId("charts"), ...charts(job, status.history));
  show(byId("details"), ...(component ? details(component) : []));
  show(byId("panels"), ...panels(job, status));
  showGraph(job, status, selected);
}

async function refresh() {
  try {
    // A page that was opened with a password in its address may not fetch relative to that.
    const address = new URL("api/status", location.origin + location.pathname);
    const reply = await fetch(address, { signal: AbortSignal.timeout(patience) });
    if (reply.ok) status = await reply.json();
    trouble = reply.ok ? "" : `The server has answered with status ${reply.status}.`;
  } catch {
    trouble = "The process has ended, or cannot be reached.";
  }
  render();
}

/** @param {string | null} name */
function select(name) {
  selected = name === selected ? null : name;
  render();
}

byId("pause").addEventListener("click", () => {
  paused = !paused;
  render();
});
byId("nodes").addEventListener("click", ({ target }) => {
  const node = target instanceof Element ? target.closest("button") : null;
  if (node) select(node.value);
});
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && selected !== null) select(null);
});
addEventListener("resize", () => {
  if (status) render();
});

await refresh();
for (;;) {
  await new Promise((wake) => setTimeout(wake, period));
  if (!paused && !document.hidden) await refresh();
}
