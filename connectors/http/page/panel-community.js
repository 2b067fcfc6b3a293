// The panel for a community: its figures, members, neighbours and lineage.

import { communityAddress, communityLink, nodeLink } from "./address.js";
import { ask } from "./api.js";
import { html, tint } from "./dom.js";
import { date, measure, when, whole } from "./format.js";
import { bar, facts, heading, note, section, stories, table } from "./panel-parts.js";
import { changeEntry, changeSentence } from "./story.js";

const PAGE = 30;
const NEIGHBOURS = 6;

function members({ community, size, members: page, next_offset: next }, offset) {
  const turn = (to, text) => html("a", { href: communityAddress(community, to) }, text);
  const range = page.length ? `${whole(offset + 1)}–${whole(offset + page.length)}` : "None here";
  const pager = html(
    "p",
    { class: "pager" },
    html("span", { class: "quiet" }, `${range} of ${whole(size)}`),
    // Both places are always there, so that Next keeps the focus when Previous appears.
    offset > 0 ? turn(Math.max(0, offset - PAGE), "Previous") : html("span"),
    next ? turn(next, "Next") : html("span"),
  );
  const list = html("ul", { class: "members" }, page.map(({ node }) => html("li", {}, nodeLink(node))));
  return section("Members", (offset > 0 || next) && pager, list);
}

function neighbours({ neighbours: all, sampled }) {
  const most = Math.max(...all.map(({ edges }) => edges));
  const rows = all.slice(0, NEIGHBOURS).map((n) => [
    communityLink(n.community),
    whole(n.size),
    tint(bar(n.edges / most), n.community),
    whole(n.edges),
  ]);
  return section(
    "Closest neighbours",
    rows.length ? table("ranking", ["Id", "Nodes", "", "Edges"], rows) : note("No edge leaves it."),
    sampled && note("It is large, so its centre and these counts come from a sample."),
  );
}

function living(c, offset) {
  return [
    facts([
      ["Nodes", whole(c.size)],
      ["Edges inside", whole(c.edges)],
      ["Edges out", whole(c.outside_edges)],
      ["Density", measure(c.density)],
      ["Growth", measure(c.growth)],
      c.centre && ["Centre", nodeLink(c.centre)],
      c.born && ["Born", date(c.born)],
    ]),
    members(c, offset),
    neighbours(c),
  ];
}

const ended = ({ ended: end }) =>
  html("p", { class: "lead" }, "It has ended", end && [": ", changeSentence(end), ` (${when(end)})`], ".");

export async function communityView(id, offset) {
  const c = await ask("community", { id, offset, limit: PAGE });
  const newestFirst = c.lineage.toSorted((one, other) => other.seq - one.seq);
  return {
    community: c.community,
    event: c.event,
    content: [
      heading("Community", communityLink(c.community)),
      c.size > 0 ? living(c, offset) : ended(c),
      section("Lineage", stories(newestFirst.map(changeEntry), "None in the kept history.")),
    ],
  };
}
