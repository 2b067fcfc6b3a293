// The panel for a node: where it is, who attracts it, and how it got there.

import { communityLink, idText, nodeLink } from "./address.js";
import { ask } from "./api.js";
import { html } from "./dom.js";
import { count, date, measure, whole } from "./format.js";
import { bar, facts, heading, note, section, stories, table } from "./panel-parts.js";
import { moveEntry } from "./story.js";

const ATTRACTORS = 6;
const MOVES = 12;

const term = (kind, name) => html("span", { class: `term ${kind}` }, name);

function attractors({ attractors: all, sampled }) {
  if (all.length === 0) return note("It has no neighbours.");
  const strongest = Math.max(...all.map(({ attraction }) => attraction));
  const rows = all.slice(0, ATTRACTORS).map((a) => [
    html(
      "div",
      { title: `${count(a.degree, "neighbour")}, ${whole(a.shared)} of them shared` },
      html("div", { class: "who" }, nodeLink(a.node), communityLink(a.community)),
      bar(a.structure / strongest, a.growth / strongest),
    ),
    measure(a.structure),
    measure(a.growth),
    html("strong", {}, measure(a.attraction)),
  ]);
  return [
    table("attractors", ["Neighbour", term("structure", "Structure"), term("growth", "Growth"), "G"], rows),
    note(
      "The attraction G is their sum. Structure rises with both degrees and with shared neighbours, ",
      "and growth with how fast the neighbour gains links.",
      sampled && " Around a hub these come from a sample.",
    ),
  ];
}

function place({ present, community, degree, boundary, outside, examined }) {
  if (!present) return "It has left the graph.";
  if (!community) return "It has no edges, so it is in no community.";
  const sampled = examined < degree;
  if (!boundary) {
    const none = sampled ? "no sampled neighbour" : "no neighbour";
    return ["Inside ", communityLink(community), `: ${none} is in another community.`];
  }
  const among = sampled ? count(examined, "sampled neighbour") : `its ${count(degree, "neighbour")}`;
  const share = `${whole(outside)} of ${among} ${outside === 1 ? "is" : "are"} outside.`;
  return ["On the boundary of ", communityLink(community), `: ${share}`];
}

const standing = (node) => [
  facts([
    ["Degree", whole(node.degree)],
    ["Links gained", whole(node.gained)],
    ["Growth", measure(node.growth)],
    node.joined && ["Joined", date(node.joined)],
  ]),
  section("Strongest attractors", attractors(node)),
];

/** The likely slips: spaces that came along with a pasted id, or a community's number. */
export function missingNode(id) {
  const trimmed = id.trim();
  const [, number] = /^#?([1-9]\d{0,14})$/.exec(trimmed) ?? [];
  return [
    heading("Node", idText(id)),
    note("There is no node with this id. Ids match exactly, capitals and spaces included."),
    trimmed && trimmed !== id && note("Try ", nodeLink(trimmed), ", without the spaces around it."),
    number && note("Did you mean community ", communityLink(Number(number)), "?"),
  ];
}

export async function nodeView(id) {
  const node = await ask("node", { id, limit: MOVES });
  return {
    community: node.community,
    event: node.event,
    content: [
      heading("Node", idText(node.node)),
      html("p", { class: "lead" }, place(node)),
      node.present && standing(node),
      section("Recent moves", stories(node.moves.map(moveEntry), "None in the kept history.")),
    ],
  };
}
