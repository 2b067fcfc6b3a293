// Keeps the page current. One round runs at a time, so a slow server is asked less and never more.
// An idle engine is asked only for its status, and a hidden or paused page asks nothing.

import { ApiError, ask } from "./api.js";
import { showCondition, showFailure, showPosition, showState } from "./banner.js";
import { refreshChooser, showChoice } from "./chooser.js";
import { forgetGauges, showGauges } from "./gauges.js";
import { showMap } from "./map.js";
import { keepPanelCurrent, refreshPanel } from "./panel.js";
import { forgetTimeline, recentKin, refreshTimeline } from "./timeline.js";

const BRISK_MS = 1000;
const SLOW_MS = 3000;

let timer = 0;
let busy = false;
let paused = false;
let latest = null; // The last status.
let drawn = null; // The event that the map is current to.

async function keepChartsCurrent(status) {
  if (status.event === drawn) return refreshTimeline(status);
  const [map] = await Promise.all([ask("map"), refreshTimeline(status)]);
  showMap(map, recentKin(), status);
  // The server's map can be older than its status, and is then asked for again.
  drawn = Math.min(map.event, status.event);
}

/** If the graph is not to be had, the totals are shown, with the reason as `absence`. */
async function askStatus() {
  try {
    return await ask("status");
  } catch (error) {
    if (![404, 503].includes(error.status)) throw error;
    const totals = await ask("status", { graph: "" });
    if (totals.graphs === undefined) throw error;
    return { ...totals, absence: error.message };
  }
}

async function keepGraphCurrent(status) {
  const parts = [keepChartsCurrent(status), keepPanelCurrent(status)];
  // If one fails, the other must still be over before the next round.
  await Promise.allSettled(parts);
  await Promise.all(parts);
}

async function round() {
  const status = await askStatus();
  if (status.event < latest?.event || status.graph !== latest?.graph) {
    // Another stream has taken over this address.
    forgetGauges();
    forgetTimeline();
  }
  latest = status;
  const choosing = status.graphs !== undefined;
  showChoice(status.graph, choosing);
  showPosition(status);
  showGauges(status);
  if (choosing) await refreshChooser();
  else if (status.state !== "starting" && !status.unreadable) await keepGraphCurrent(status);
  if (paused) showState("paused");
  else showCondition(status);
  return choosing || (status.state === "ended" && drawn === status.event) ? SLOW_MS : BRISK_MS;
}

export function fail(error) {
  drawn = null;
  forgetTimeline();
  showFailure(error);
  if (!(error instanceof ApiError)) reportError(error);
}

export async function refresh() {
  clearTimeout(timer);
  if (busy || paused || document.hidden) return;
  busy = true;
  try {
    timer = setTimeout(refresh, await round());
  } catch (error) {
    fail(error);
    // Without the token there is nothing to try until one is typed.
    if (error.status !== 401) timer = setTimeout(refresh, error.status === 503 ? BRISK_MS : SLOW_MS);
  } finally {
    busy = false;
  }
}

/** These two follow the user's own actions, and so work on a paused page too. */
export const followSelection = () => latest?.graphs === undefined && refreshPanel().catch(fail);

export function followFilter() {
  forgetTimeline();
  if (latest) refreshTimeline(latest).catch(fail);
}

/** Returns whether the page is now paused. */
export function togglePause() {
  paused = !paused;
  if (paused) showState("paused");
  else refresh();
  return paused;
}
