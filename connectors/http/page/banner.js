// The top of the page: the engine's state and position, and what has gone wrong.

import { hasToken } from "./api.js";
import { byId, set, setText } from "./dom.js";
import { count, date, whole } from "./format.js";

const STATES = {
  starting: "Starting",
  running: "Live",
  standby: "Standby",
  restoring: "Restoring",
  ended: "Ended",
  stored: "Store",
  paused: "Paused",
  locked: "Locked",
  disconnected: "Disconnected",
  failed: "Error",
};

const NO_ANSWER = "The server does not answer. This is its last known state, and the page keeps trying.";

const STANDBY = "Another instance is running this graph. This one follows it, and may be a moment behind.";

export function showState(state, notice = "") {
  set(document.body, { "data-state": state });
  setText(byId("state"), STATES[state]);
  setText(byId("notice"), notice);
  byId("notice").hidden = !notice;
  byId("refused").hidden = !hasToken();
  const wasOpen = byId("login").hidden;
  byId("login").hidden = state !== "locked";
  if (wasOpen && state === "locked") byId("token").focus();
}

/** `absence` says why the graph that was asked for is not on show. */
export function showCondition({ state, graph, graphs, unreadable, absence }) {
  if (unreadable) showState("restoring", `There is nothing to show yet: ${unreadable}.`);
  else if (absence) showState(state, `Cannot show this graph: ${absence}. The page keeps looking for it.`);
  else showState(state, state === "standby" && !graph && graphs === undefined ? STANDBY : "");
}

export function showPosition({ state, event, time, progress, graph, graphs, dead_letters: refused }) {
  const place = graphs === undefined ? `Event ${whole(event)}` : `${count(graphs, "graph")} on this instance`;
  const turnedAway = refused && `${whole(refused)} refused${graph ? " in all graphs" : ""}`;
  const parts = [place, time && date(time, " UTC"), turnedAway];
  setText(byId("position"), parts.filter(Boolean).join(" · "));
  set(byId("progress"), { value: progress ?? 0, hidden: (progress === null || state !== "running") && "" });
}

export function showFailure({ status, message }) {
  if (status === 401) showState("locked");
  else if (status === 503) showState("starting");
  else if (status === 0) showState("disconnected", NO_ANSWER);
  else showState("failed", `The page cannot be brought up to date: ${message}. It keeps trying.`);
}
