// What is selected lives in the address, so that Back works and a view can be shared as a link.

import { html, tint } from "./dom.js";

// A token may hold a plus sign, which is no space here.
export const fragment = () => new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));

// The graph is in the query, so that every link to a selection keeps it. Empty asks for the list of graphs,
// and null leaves the choice to the server.
export const wantedGraph = new URLSearchParams(location.search).get("graph");
export const graphAddress = (name) => `?graph=${encodeURIComponent(name)}`;

export const nodeAddress = (id) => `#node=${encodeURIComponent(id)}`;
export const communityAddress = (id, offset = 0) => `#community=${id}${offset ? `&offset=${offset}` : ""}`;

/** Isolated, so that right-to-left marks in an id cannot reorder the words around it. */
export const idText = (id) => html("bdi", { class: "id" }, id);

export const nodeLink = (id) => html("a", { class: "node", href: nodeAddress(id), title: id }, idText(id));

export const communityLink = (id) =>
  id ? tint(html("a", { class: "chip", href: communityAddress(id) }, `#${id}`), id) : "none";
