// Shows in the side panel whatever the address selects, and keeps it current.

import { fragment, idText } from "./address.js";
import { byId, patch } from "./dom.js";
import { whole } from "./format.js";
import { selectOnMap } from "./map.js";
import { communityView } from "./panel-community.js";
import { missingNode, nodeView } from "./panel-node.js";
import { heading, note } from "./panel-parts.js";
import { topView } from "./panel-top.js";

// These answers can be dear on a large graph. The longer one takes, the more rarely it is renewed.
const REST_FACTOR = 30;
const LEAST_REST_MS = 1900;
const MOST_REST_MS = 20_000;

const panel = byId("panel");

let asked = 0;
let answered = 0;
let shown = null;
let currentTo = null;
let restUntil = 0;

function selection() {
  const address = fragment();
  const node = address.get("node");
  const community = address.get("community");
  const offset = Math.max(0, Number.parseInt(address.get("offset"), 10) || 0);
  if (node) return { kind: "Node", id: node, load: () => nodeView(node) };
  if (community) return { kind: "Community", id: community, load: () => communityView(community, offset) };
  return { load: () => topView(address.get("top")) };
}

function failure({ kind, id }, error) {
  if (kind === "Node" && error.status === 404) return missingNode(id);
  return [kind && heading(kind, idText(id)), note(`Cannot show this: ${error.message}.`)];
}

function show({ kind = "", id = "" }, { content, community = 0, event }) {
  const children = [content, event > 0 && note(`As of event ${whole(event)}.`)].flat(2).filter(Boolean);
  selectOnMap(community);
  if (shown === kind + id) return patch(panel, children);

  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren(...children);
  panel.scrollTop = 0;
  if (hadFocus) panel.focus({ preventScroll: true });
  // On a narrow screen the panel lies below the map.
  if (kind) panel.firstChild.scrollIntoView({ block: "nearest" });
  shown = kind + id;
}

/** Throws if the fault lies with the server or the connection, and not with what was asked. */
export async function refreshPanel() {
  const turn = ++asked;
  const selected = selection();
  const began = performance.now();
  currentTo = null;
  try {
    const view = await selected.load();
    if (turn === asked) show(selected, view);
    const rest = REST_FACTOR * (performance.now() - began);
    restUntil = began + Math.min(MOST_REST_MS, Math.max(LEAST_REST_MS, rest));
  } catch (error) {
    const refused = [400, 404, 410].includes(error.status);
    // What is already on show stays through an outage.
    const stale = shown !== (selected.kind ?? "") + (selected.id ?? "");
    if (turn === asked && (refused || stale)) show(selected, { content: failure(selected, error) });
    if (!refused) throw error;
  } finally {
    answered = Math.max(answered, turn);
  }
}

export async function keepPanelCurrent({ event, state }) {
  const resting = state !== "ended" && performance.now() < restUntil;
  if (event === currentTo || resting || answered < asked) return;
  await refreshPanel();
  currentTo = event;
}
