// The row of figures, each with a line of its last two minutes.

import { byId, html, set, setText, svg } from "./dom.js";
import { brief, score, whole } from "./format.js";

const SAMPLES = 120;

const GAUGES = [
  { field: "rate", name: "Rate", unit: "events/s", format: brief, about: "Over the last two seconds" },
  { field: "lag", name: "Lag", unit: "events", format: brief, about: "Waiting to be read or published" },
  { field: "modularity", name: "Modularity", format: score, about: "How clearly the graph divides, up to 1" },
  { field: "communities", name: "Communities", format: whole },
  { field: "nodes", name: "Nodes", format: whole },
  { field: "edges", name: "Edges", format: whole },
];

const gauges = GAUGES.map((gauge) => {
  const value = html("span", { id: gauge.field, class: "figure" }, "–");
  const unit = html("span", { class: "quiet" });
  const area = svg("path", { class: "area" });
  const line = svg("path", { class: "line" });
  const frame = { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" };
  const reading = html("dd", {}, value, " ", unit, svg("svg", frame, area, line));
  byId("gauges").append(html("div", { title: gauge.about ?? null }, html("dt", {}, gauge.name), reading));
  return { ...gauge, elements: { value, unit, area, line }, samples: [] };
});

/** The scale starts at zero, so that a steady figure looks steady. */
function draw({ samples, elements }) {
  const low = Math.min(0, ...samples);
  const span = Math.max(...samples) - low || 1;
  const x = (i) => ((100 * i) / (samples.length - 1)).toFixed(1);
  const points = samples.map((sample, i) => `${x(i)} ${(19 - (17 * (sample - low)) / span).toFixed(1)}`);
  const drawn = points.length > 1;
  set(elements.line, { d: drawn && `M${points.join("L")}` });
  set(elements.area, { d: drawn && `M${points.join("L")}V20H0Z` });
}

export function showGauges(status) {
  for (const gauge of gauges) {
    const value = status[gauge.field];
    setText(gauge.elements.value, gauge.format(value));
    setText(gauge.elements.unit, gauge.unit ? (value === null ? "no input" : gauge.unit) : "");
    // After the end, the lines keep showing how the stream went.
    if (value === null || status.state === "ended") continue;
    gauge.samples = [...gauge.samples.slice(1 - SAMPLES), value];
    draw(gauge);
  }
}

export function forgetGauges() {
  for (const gauge of gauges) {
    gauge.samples = [];
    draw(gauge);
  }
}
