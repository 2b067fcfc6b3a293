// The list of graphs on a server that has many. It holds one page of them, and the server does the searching.

import { graphAddress, idText } from "./address.js";
import { ask } from "./api.js";
import { byId, html, patch, set, setText } from "./dom.js";
import { count, date, whole } from "./format.js";
import { table } from "./panel-parts.js";

const PAGE = 50;
const COLUMNS = ["Graph", "Nodes", "Edges", "Communities", "Events", "Clock", "Shard"];

const match = byId("chooser-form").elements.match;

let offset = 0;
let asked = 0;

/** `graph` is the one on show, if it has a name. Without one, `choosing` puts the list in the map's place. */
export function showChoice(graph, choosing) {
  set(document.body, { "data-choosing": choosing && "" });
  byId("chooser").hidden = !choosing;
  byId("graph").hidden = !graph;
  setText(byId("graph-name"), graph ?? "");
  document.title = graph ? `${graph} – Accrete` : "Accrete";
}

function row({ graph, nodes, edges, communities, events, clock, shard }) {
  const link = html("a", { href: graphAddress(graph), title: graph }, idText(graph));
  return [link, ...[nodes, edges, communities, events].map(whole), clock ? date(clock) : "–", String(shard)];
}

function caption({ total, matched, graphs, unreadable_shards: unreadable }) {
  const range = `${whole(offset + 1)}–${whole(offset + graphs.length)} of ${whole(matched)}`;
  const none = total ? `None of ${count(total, "graph")} has that in its name` : "None on this instance yet";
  const missing = unreadable && `${count(unreadable, "shard")} cannot be read just now`;
  return [graphs.length ? range : none, missing].filter(Boolean).join(" · ");
}

export async function refreshChooser() {
  const turn = ++asked;
  const answer = await ask("graphs", { match: match.value, offset, limit: PAGE });
  if (turn !== asked) return;
  // Graphs have gone, and this page with them.
  if (offset > 0 && answer.graphs.length === 0) return searchGraphs();
  patch(byId("graphs"), answer.graphs.length ? [table("graphs", COLUMNS, answer.graphs.map(row))] : []);
  setText(byId("chooser-caption"), caption(answer));
  byId("graphs-previous").disabled = offset === 0;
  byId("graphs-next").disabled = answer.next_offset === null;
}

export function searchGraphs() {
  offset = 0;
  return refreshChooser();
}

export function turnPage(step) {
  offset = Math.max(0, offset + step * PAGE);
  return refreshChooser();
}

/** Enter opens the graph of just that name, or else the only one that matches. */
export async function openMatch() {
  await searchGraphs();
  const names = [...byId("graphs").querySelectorAll("a")].map(({ title }) => title);
  const name = names.length === 1 ? names[0] : names.find((each) => each === match.value);
  if (name) location.assign(graphAddress(name));
}
