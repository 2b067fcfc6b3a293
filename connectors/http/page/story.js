// Changes and moves as sentences.

import { communityLink, nodeLink } from "./address.js";
import { html } from "./dom.js";
import { count, date, measure, when, whole } from "./format.js";

const PARTS_NAMED = 4;

function parts({ community, parts: all }) {
  const others = all.filter((id) => id !== community);
  const named = others.slice(0, PARTS_NAMED).map((id) => [communityLink(id), " "]);
  return [named, others.length > PARTS_NAMED && `and ${whole(others.length - PARTS_NAMED)} more `];
}

const aside = (text) => [" ", html("span", { class: "quiet aside" }, text)];

const CHANGES = {
  born: (c) => [communityLink(c.community), " was born", aside(`with ${count(c.size, "node")}`)],
  split: (c) => [parts(c), "split from ", communityLink(c.community), aside(`leaving ${whole(c.size)}`)],
  merged: (c) => [
    communityLink(c.community),
    " merged into ",
    communityLink(c.into),
    aside(`making ${whole(c.size)}`),
  ],
  died: (c) => [communityLink(c.community), " died"],
};

const pull = (m) => [nodeLink(m.by), aside(`with G = ${measure(m.attraction)}`)];
const path = (m) => [" from ", communityLink(m.from), " to ", communityLink(m.to)];

const MOVES = {
  joined: (m) => ["Joined ", communityLink(m.to), " on its first edge", m.by && [", drawn by ", pull(m)]],
  left: (m) => ["Left ", communityLink(m.from), " with its last edge"],
  attracted: (m) => ["Drawn", path(m), " by ", pull(m)],
  merged: (m) => ["Carried", path(m), " by a merge"],
  split: (m) => ["Carried", path(m), " by a split"],
  regrouped: (m) => ["Regrouped", path(m), m.together > 1 && aside(`with ${count(m.together - 1, "other")}`)],
};

function entry(kind, record, sentence) {
  const exactly = `Event ${whole(record.event)}${record.time ? `, at ${date(record.time, " UTC")}` : ""}`;
  const time = html("span", { class: "when", title: exactly }, when(record));
  return html("li", { class: kind }, html("span", { class: "sentence" }, sentence), time);
}

export const changeSentence = (change) => CHANGES[change.type](change);
export const changeEntry = (change) => entry(change.type, change, changeSentence(change));
export const moveEntry = (move) => entry(move.cause, move, MOVES[move.cause](move));
