// The top of the page: the engine's state and position, and what has gone wrong.

import { hasToken } from "./api.js";
import { byId, set, setText } from "./dom.js";
import { date, whole } from "./format.js";

const STATES = {
  starting: "Starting",
  running: "Live",
  ended: "Ended",
  stored: "Store",
  paused: "Paused",
  locked: "Locked",
  disconnected: "Disconnected",
  failed: "Error",
};

const NO_ANSWER = "The server does not answer. This is its last known state, and the page keeps trying.";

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

export function showPosition({ state, event, time, progress, dead_letters: refused }) {
  const parts = [`Event ${whole(event)}`, time && date(time, " UTC"), refused && `${whole(refused)} refused`];
  setText(byId("position"), parts.filter(Boolean).join(" · "));
  set(byId("progress"), { value: progress ?? 0, hidden: (progress === null || state !== "running") && "" });
}

export function showFailure({ status, message }) {
  if (status === 401) showState("locked");
  else if (status === 503) showState("starting");
  else if (status === 0) showState("disconnected", NO_ANSWER);
  else showState("failed", `The page cannot be brought up to date: ${message}. It keeps trying.`);
}
