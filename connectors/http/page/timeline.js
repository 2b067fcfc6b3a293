// The latest births, splits, merges and deaths: as marks in four lanes, and as sentences.

import { communityAddress } from "./address.js";
import { ask } from "./api.js";
import { byId, html, patch, setText, svg } from "./dom.js";
import { when, whole } from "./format.js";
import { changeEntry, changeSentence } from "./story.js";

const KEPT = 100;
const LANES = { born: "Born", split: "Split", merged: "Merged", died: "Died" };
const LEFT = 66;
const RIGHT = 12;
const AXIS = 20;

const lanes = byId("lanes");
const list = byId("stories");
const smallest = byId("timeline-size");

let changes = []; // Oldest first.
let seen = null; // The seq up to which `changes` is complete.
let now = null;
let asked = 0;

function drawLanes() {
  const { clientWidth: width, clientHeight: height } = lanes.parentElement;
  // Behind the list of graphs it has no height, and the marks would have negative radii.
  if (changes.length === 0 || height <= AXIS) return patch(lanes, []);
  const first = changes[0];
  const last = now.event > changes.at(-1).event ? now : changes.at(-1);
  // Times spread the marks only if the stream has them and its clock has moved.
  const by = first.time && last.time > first.time ? "time" : "event";
  const scale = (width - LEFT - RIGHT) / (last[by] - first[by] || 1);
  const x = (change) => LEFT + scale * (change[by] - first[by]);
  const pitch = (height - AXIS) / 4;
  const y = (type) => (Object.keys(LANES).indexOf(type) + 0.5) * pitch;
  const largest = Math.max(50, ...changes.map(({ size }) => size));
  const tick = (record) => when(by === "time" ? record : { event: record.event });

  const frame = Object.entries(LANES).flatMap(([type, name]) => [
    svg("text", { y: y(type) }, name),
    svg("line", { x1: LEFT - 8, x2: width, y1: y(type), y2: y(type) }),
  ]);
  const marks = changes.map((change) => {
    const r = 3 + Math.min(7, pitch / 2 - 4) * Math.sqrt(change.size / largest);
    const title = svg("title", {}, html("p", {}, changeSentence(change)).textContent);
    const circle = svg("circle", { cx: x(change).toFixed(1), cy: y(change.type), r: r.toFixed(1) });
    const link = { class: change.type, href: communityAddress(change.community), tabindex: -1 };
    return svg("a", link, title, circle);
  });
  patch(lanes, [
    ...frame,
    svg("text", { class: "tick", x: LEFT - 8, y: height - 8 }, tick(first)),
    svg("text", { class: "tick end", x: width, y: height - 8 }, tick(last)),
    ...marks,
  ]);
}

new ResizeObserver(drawLanes).observe(lanes.parentElement);

/** Makes the next refresh start again from what the server has. */
export function forgetTimeline() {
  seen = null;
  asked++;
}

/** Asks for a digest and not for the stream of changes, which can outrun any page. */
export async function refreshTimeline(status) {
  if (seen !== null && seen >= status.seq && status.event === now.event) return;
  const turn = ++asked;
  const answer = await ask("timeline", { after_seq: seen ?? 0, min_size: smallest.value, limit: KEPT });
  if (turn !== asked) return;
  if (seen === null) {
    changes = [];
    list.replaceChildren();
  }
  now = status;
  seen = answer.seq;
  changes = [...changes, ...answer.changes].slice(-KEPT);
  list.prepend(...answer.changes.map(changeEntry).reverse());
  while (list.children.length > KEPT) list.lastChild.remove();

  const which = smallest.value === "0" ? "yet" : "of that size lately";
  setText(byId("timeline-empty"), `No births, splits, merges or deaths ${which}.`);
  byId("timeline-empty").hidden = changes.length > 0;
  setText(byId("timeline-caption"), changes.length > 1 ? `The latest ${whole(changes.length)} changes` : "");
  drawLanes();
}

/** Who split from whom and who merged into whom, as far as the timeline knows. */
export function recentKin() {
  const kin = { parents: new Map(), heirs: new Map() };
  for (const { type, community, parts, into } of changes) {
    if (type === "merged") kin.heirs.set(community, into);
    if (type === "split") for (const part of parts.slice(1)) kin.parents.set(part, community);
  }
  return kin;
}
