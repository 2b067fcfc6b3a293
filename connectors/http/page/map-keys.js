// The map by keyboard: one stop for Tab, and the arrow keys from disc to disc.

import { set } from "./dom.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The closest disc that way, where a step sideways counts double. */
function nearest(discs, from, [dx, dy]) {
  let best = { cost: Infinity };
  for (const disc of discs) {
    const x = disc.to.x - from.to.x;
    const y = disc.to.y - from.to.y;
    const ahead = x * dx + y * dy;
    const cost = ahead + 2 * Math.abs(x * dy - y * dx);
    if (ahead > 0 && cost < best.cost) best = { cost, disc };
  }
  return best.disc;
}

/** `discs` is the map's own Map by id. Returns a function that puts the stop on an id, if it is there. */
export function steerByKeys(map, discs) {
  const focused = () => [...discs.values()].find(({ element }) => element === document.activeElement);

  map.addEventListener("keydown", (event) => {
    const from = focused();
    if (!from || !(event.key in DIRECTIONS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    nearest(discs.values(), from, DIRECTIONS[event.key])?.element.focus();
  });

  return (id) => {
    const stop = focused() ?? discs.get(id) ?? discs.values().next().value;
    for (const disc of discs.values()) set(disc.element, { tabindex: disc === stop ? 0 : -1 });
  };
}
