// The panel when nothing is selected: communities ranked by size, density or growth.

import { communityLink, nodeLink } from "./address.js";
import { ask } from "./api.js";
import { html, tint } from "./dom.js";
import { measure, whole } from "./format.js";
import { bar, note, table } from "./panel-parts.js";

const ROWS = 20;
const DENSE_FROM = 5; // Every pair has a density of 1, and says nothing.

const RANKINGS = {
  size: { tab: "Largest", column: "Nodes", format: whole },
  density: { tab: "Densest", column: "Density", format: measure, filter: { min_size: DENSE_FROM } },
  growth: { tab: "Growing", column: "Growth", format: measure },
};

export async function topView(wanted) {
  const by = Object.hasOwn(RANKINGS, wanted) ? wanted : "size";
  const { column, format, filter } = RANKINGS[by];
  const { communities } = await ask("top", { by, limit: ROWS, ...filter });
  const tabs = Object.entries(RANKINGS).map(([name, { tab }]) =>
    html("a", { href: `#top=${name}`, "aria-current": name === by && "true" }, tab),
  );
  const rows = communities.map((c) => [
    communityLink(c.community),
    c.centre ? nodeLink(c.centre) : "",
    tint(bar(c[by] / communities[0][by]), c.community),
    format(c[by]),
  ]);
  return {
    content: [
      html("nav", { class: "tabs", "aria-label": "Ranking" }, tabs),
      rows.length ? table("ranking", ["Id", "Centre", "", column], rows) : note("No communities to rank."),
      by === "density" && note(`Among those of ${DENSE_FROM} nodes or more.`),
      by === "growth" && note("Members gained less members lost, with recent ones counting most."),
    ],
  };
}
