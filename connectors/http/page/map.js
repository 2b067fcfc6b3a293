// Draws the largest communities as discs, and the links between them.

import { communityAddress, idText } from "./address.js";
import { byId, html, patch, set, setText, svg, tint } from "./dom.js";
import { brief, count, measure, whole } from "./format.js";
import { arrange } from "./layout.js";
import { steerByKeys } from "./map-keys.js";

const PIXELS_A_DISC = 3000; // A small map shows fewer communities.
const PLAIN_LINKS = 60; // Drawn besides each community's strongest. The rest appear when one is picked.
const WIDTHS = [0.75, 1.5, 3, 5];
const GLIDE_MS = 400;
const GLIDE_FROM = 3; // Pixels. A smaller step is taken at once, which costs one frame.

const map = byId("map");
const strokes = (kind) => WIDTHS.map((width) => svg("path", { class: kind, "stroke-width": width }));
const plainStrokes = strokes("link");
const pickedStrokes = strokes("link picked");
const layer = svg("g");
map.append(...plainStrokes, ...pickedStrokes, layer);
const calm = matchMedia("(prefers-reduced-motion: reduce)");

let answer = null;
let behind = false;
let box = { width: 0, height: 0 };
let places = new Map();
let links = [];
let arranged = ""; // What `places` was worked out from.
const discs = new Map(); // By id: the community, its elements, and where it is, was and is going.
let leaving = [];
let selected = 0;
let pointed = 0;
let frame = 0;

const offerTabStop = steerByKeys(map, discs);

function addDisc(id, start) {
  const circle = svg("circle");
  const name = svg("text", { class: "name" });
  const size = svg("text", { class: "size" });
  const element = tint(svg("a", { href: communityAddress(id), tabindex: -1 }, circle, name, size), id);
  for (const type of ["pointerenter", "focus"]) element.addEventListener(type, () => point(id));
  for (const type of ["pointerleave", "blur"]) element.addEventListener(type, () => point(0));
  layer.append(element);
  discs.set(id, { element, circle, name, size, at: { ...start, r: 0 } });
}

function label(disc) {
  const { community: id, size } = disc.community;
  const { r } = disc.to;
  const name = `#${id}`;
  const font = Math.floor(Math.min(9 + r / 7, 20, (2.7 * r) / name.length));
  const both = r >= 22 && font >= 10;
  setText(disc.name, font >= 8 ? name : "");
  setText(disc.size, both ? brief(size) : "");
  set(disc.name, { "font-size": font, y: both ? -6 : 0 });
  set(disc.size, { y: font / 2 + 3 });
  set(disc.element, { "aria-label": `Community ${id}, ${count(size, "node")}` });
}

/** All the links of one width are one path, so a frame writes a few attributes and not a thousand. */
function drawLinks() {
  const picked = discs.has(pointed) ? pointed : selected;
  const plain = WIDTHS.map(() => "");
  const strong = WIDTHS.map(() => "");
  const end = (id) => `${discs.get(id).at.x.toFixed(1)} ${discs.get(id).at.y.toFixed(1)}`;
  for (const { a, b, width, always } of links) {
    const paths = a === picked || b === picked ? strong : always && plain;
    if (paths) paths[width] += `M${end(a)}L${end(b)}`;
  }
  plainStrokes.forEach((stroke, i) => set(stroke, { d: plain[i] }));
  pickedStrokes.forEach((stroke, i) => set(stroke, { d: strong[i] }));
}

function drawAt(progress) {
  for (const disc of [...discs.values(), ...leaving]) {
    const between = (key) => disc.from[key] + (disc.to[key] - disc.from[key]) * progress;
    disc.at = { x: between("x"), y: between("y"), r: between("r") };
    set(disc.element, { transform: `translate(${disc.at.x.toFixed(1)} ${disc.at.y.toFixed(1)})` });
    set(disc.circle, { r: disc.at.r.toFixed(1) });
  }
  drawLinks();
  if (progress === 1) for (const { element } of leaving.splice(0)) element.remove();
}

function glide(atOnce) {
  cancelAnimationFrame(frame);
  const all = [...discs.values(), ...leaving];
  for (const disc of all) disc.from = disc.at;
  const far = ({ from, to }) => Math.hypot(to.x - from.x, to.y - from.y, to.r - from.r) > GLIDE_FROM;
  if (atOnce || calm.matches || !all.some(far)) return drawAt(1);
  const began = performance.now();
  const step = () => {
    const elapsed = Math.min(1, (performance.now() - began) / GLIDE_MS);
    drawAt(1 - (1 - elapsed) ** 3);
    if (elapsed < 1) frame = requestAnimationFrame(step);
  };
  step();
}

function chooseLinks(communities) {
  const shown = new Set(communities.map(({ id }) => id));
  const among = answer.links.filter(({ a, b }) => shown.has(a) && shown.has(b));
  among.sort((one, other) => other.edges - one.edges);
  const linked = new Set();
  return among.map(({ a, b, edges }, rank) => {
    const always = rank < PLAIN_LINKS || !linked.has(a) || !linked.has(b);
    linked.add(a).add(b);
    const width = Math.floor((WIDTHS.length - 0.5) * (edges / Math.max(among[0].edges, 8)));
    return { a, b, weight: edges, width, always };
  });
}

/** A part grows out of the community that it split from, and a merged one sinks into its heir. */
function rearrange({ parents, heirs }, atOnce) {
  const shown = answer.communities.slice(0, Math.ceil((box.width * box.height) / PIXELS_A_DISC));
  const sizes = shown.map(({ community, size }) => ({ id: community, size }));
  links = chooseLinks(sizes);
  const input = JSON.stringify([box, sizes]);
  if (input !== arranged) places = arrange(sizes, links, box, places, (id) => parents.get(id));
  arranged = input;

  for (const community of shown) {
    const id = community.community;
    if (!discs.has(id)) addDisc(id, discs.get(parents.get(id))?.at ?? places.get(id));
    label(Object.assign(discs.get(id), { community, to: places.get(id) }));
  }
  for (const [id, disc] of discs) {
    if (places.has(id)) continue;
    const hadFocus = disc.element === document.activeElement;
    discs.delete(id);
    disc.to = { ...(places.get(heirs.get(id)) ?? disc.at), r: 0 };
    set(disc.element, { class: "leaving", "aria-hidden": "true", href: null, tabindex: null });
    leaving.push(disc);
    if (hadFocus) (discs.get(heirs.get(id)) ?? discs.values().next().value)?.element.focus();
  }
  glide(atOnce);
  highlight();
}

function caption() {
  if (discs.has(pointed)) {
    const { size, edges, density, centre } = discs.get(pointed).community;
    const facts = `#${pointed}: ${count(size, "node")}, ${count(edges, "edge")}, density ${measure(density)}`;
    return centre ? [`${facts}, centre `, idText(centre)] : [facts];
  }
  if (discs.size === 0) return [];
  const which = discs.size < answer.total ? `The ${whole(discs.size)} largest of` : "All";
  const legend = html("span", { class: "legend" }, " Area shows size, and lines the strongest links.");
  return [`${which} ${whole(answer.total)}${behind ? `, as of event ${whole(answer.event)}` : ""}.`, legend];
}

function highlight() {
  for (const [id, { element }] of discs) set(element, { "aria-current": id === selected && "true" });
  map.classList.toggle("picking", discs.has(pointed) || discs.has(selected));
  patch(byId("map-caption"), caption().map((part) => (part.nodeType ? part : new Text(part))));
  offerTabStop(selected);
  drawLinks();
}

function point(id) {
  pointed = id;
  // Focus can move while the discs are being replaced.
  queueMicrotask(highlight);
}

new ResizeObserver(([{ contentRect }]) => {
  const { width, height } = contentRect;
  if (width === 0 || height === 0) return;
  for (const place of places.values()) {
    place.x *= width / box.width;
    place.y *= height / box.height;
  }
  box = { width, height };
  if (answer) rearrange({ parents: new Map(), heirs: new Map() }, true);
}).observe(map.parentElement);

/** `kin` has two Maps between ids, `parents` and `heirs`, from the recent splits and merges. */
export function showMap(next, kin, status) {
  // The same map twice while there are newer events: on a large graph the server takes its time.
  behind = next.event === answer?.event && next.event < status.event;
  answer = next;
  setText(byId("map-empty"), "No communities. One is born as soon as two nodes are linked.");
  byId("map-empty").hidden = next.communities.length > 0;
  rearrange(kin, false);
}

export function selectOnMap(id) {
  selected = id;
  highlight();
}
