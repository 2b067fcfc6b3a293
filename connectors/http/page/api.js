// Questions to the server, and the token that they carry.

import { wantedGraph } from "./address.js";

const PATIENCE_MS = 15_000;

/** `status` is that of the answer, or 0 if none came. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// Not a cookie, which the browser would also send to every other port of this host.
export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

function headers() {
  try {
    return new Headers(hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem("token")}` } : {});
  } catch {
    throw new ApiError(401, "the token holds a character that a header cannot carry");
  }
}

export async function ask(route, parameters = {}) {
  const graph = wantedGraph === null || route === "graphs" ? {} : { graph: wantedGraph };
  const pairs = Object.entries({ ...graph, ...parameters });
  const query = pairs.map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const url = `api/${route}${query.length ? "?" : ""}${query.join("&")}`;
  const options = { headers: headers(), signal: AbortSignal.timeout(PATIENCE_MS) };
  let response;
  try {
    response = await fetch(url, options);
    if (response.ok) return await response.json();
  } catch {
    throw new ApiError(0, "the server does not answer");
  }
  // A proxy in between has errors of its own, which are not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error ?? `status ${response.status}`);
}
