// Connects the page's controls, and starts it.

import { fragment, nodeAddress } from "./address.js";
import { keepToken } from "./api.js";
import { openMatch, searchGraphs, turnPage } from "./chooser.js";
import { byId, setText } from "./dom.js";
import { fail, followFilter, followSelection, refresh, togglePause } from "./refresh.js";

const search = byId("search").elements.node;

/** Moves a token out of the address, so that it is neither on show nor in a copied link. */
function takeToken() {
  const token = fragment().get("token");
  if (token === null) return false;
  keepToken(token);
  const others = location.hash.slice(1).split("&").filter((part) => !part.startsWith("token="));
  history.replaceState(null, "", `#${others.join("&")}`);
  return true;
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const before = location.hash;
  location.hash = nodeAddress(search.value);
  if (location.hash === before) followSelection();
});

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  event.target.reset();
  refresh();
});

byId("chooser-form").addEventListener("input", () => searchGraphs().catch(fail));
byId("chooser-form").addEventListener("submit", (event) => {
  event.preventDefault();
  openMatch().catch(fail);
});
byId("graphs-previous").addEventListener("click", () => turnPage(-1).catch(fail));
byId("graphs-next").addEventListener("click", () => turnPage(1).catch(fail));

byId("pause").addEventListener("click", () => setText(byId("pause"), togglePause() ? "Resume" : "Pause view"));
byId("timeline-size").addEventListener("change", followFilter);

byId("map").addEventListener("click", ({ target }) => {
  if (!target.closest("a")) location.hash = "";
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") location.hash = "";
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    const field = byId("chooser").hidden ? search : byId("chooser-form").elements.match;
    field.focus();
    field.select();
  }
});

addEventListener("hashchange", () => (takeToken() ? refresh() : followSelection()));
document.addEventListener("visibilitychange", refresh);

takeToken();
refresh();
