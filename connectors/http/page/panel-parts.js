// What the panel's views are made of.

import { html } from "./dom.js";

export const heading = (kind, ...name) =>
  html(
    "div",
    { class: "panel-head" },
    html("h2", {}, html("span", { class: "quiet" }, kind), " ", name),
    html("a", { class: "close", href: "#", "aria-label": "Close", title: "Close (Esc)" }, "×"),
  );

export const note = (...text) => html("p", { class: "note" }, text);

export const section = (title, ...content) => html("section", {}, html("h3", {}, title), content);

/** From [name, value] pairs. A pair that is false is left out. */
export const facts = (pairs) =>
  html(
    "dl",
    { class: "facts" },
    pairs.filter(Boolean).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );

export function table(kind, names, rows) {
  const head = html("tr", {}, names.map((name) => html("th", { scope: "col" }, name)));
  const body = rows.map((cells) => html("tr", {}, cells.map((cell) => html("td", {}, cell))));
  return html("table", { class: kind }, html("thead", {}, head), html("tbody", {}, body));
}

/** Shares of the full width, laid end to end. */
export function bar(...shares) {
  const pieces = shares.map((share) => {
    const piece = html("span");
    piece.style.width = `${(100 * Math.max(0, share || 0)).toFixed(1)}%`;
    return piece;
  });
  return html("span", { class: "bar", "aria-hidden": "true" }, pieces);
}

export const stories = (entries, none) =>
  entries.length ? html("ol", { class: "stories" }, entries) : note(none);
