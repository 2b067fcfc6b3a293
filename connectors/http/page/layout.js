// Where each community lies on the map. Area stands for size, and links draw communities together.
// A community that is already placed gives way only a little, so the eye can follow it.

const FILL = 0.3; // Of the map, covered by discs.
const SPREAD = 0.72; // Of the map, covered by discs and the room around them.
const SMALLEST = 4;
const MARGIN = 10;
const WARM_ROUNDS = 60;
const SETTLED = 0.004; // How freely a placed disc follows its links, where a new one has 1.

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const apart = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

function radii(sizes, { width, height }) {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const byArea = Math.sqrt((FILL * width * height) / (Math.PI * total));
  const byLargest = (0.22 * Math.min(width, height)) / Math.sqrt(Math.max(...sizes));
  return sizes.map((size) => Math.max(SMALLEST, Math.min(byArea, byLargest) * Math.sqrt(size)));
}

/** The gap g between discs for which the areas of radius r + g/2 add up to SPREAD. */
function gapFor(discs, { width, height }) {
  const mean = discs.reduce((sum, { r }) => sum + r, 0) / discs.length;
  const square = discs.reduce((sum, { r }) => sum + r * r, 0) / discs.length;
  const share = (SPREAD * width * height) / (Math.PI * discs.length);
  return clamp(2 * (Math.sqrt(Math.max(0, mean * mean - square + share)) - mean), 3, 70);
}

/** The first spot with room on a spiral around `near`, or else the roomiest. */
function findRoom(disc, near, others, { width, height }, gap) {
  let best = { room: -Infinity };
  for (let step = 0; step < 240 && best.room < gap / 2; step++) {
    const reach = (Math.hypot(width, height) / 2) * Math.sqrt(step / 240);
    const spot = {
      x: clamp(near.x + reach * Math.cos(step * 2.4), disc.r, width - disc.r),
      y: clamp(near.y + reach * Math.sin(step * 2.4), disc.r, height - disc.r),
      room: Infinity,
    };
    for (const other of others) spot.room = Math.min(spot.room, apart(spot, other) - other.r - disc.r);
    if (spot.room > best.room) best = spot;
  }
  disc.x = best.x;
  disc.y = best.y;
}

function attract(springs, gap, heat) {
  for (const { a, b, strength } of springs) {
    const distance = apart(a, b) || 1;
    const pull = (heat * strength * Math.max(0, distance - a.r - b.r - gap)) / distance;
    const dx = (b.x - a.x) * pull;
    const dy = (b.y - a.y) * pull;
    a.x += (dx * a.freedom) / a.tension;
    a.y += (dy * a.freedom) / a.tension;
    b.x -= (dx * b.freedom) / b.tension;
    b.y -= (dy * b.freedom) / b.tension;
  }
}

function separate(discs, gap) {
  for (let i = 0; i < discs.length; i++) {
    const a = discs[i];
    for (let j = 0; j < i; j++) {
      const b = discs[j];
      const wanted = a.r + b.r + gap;
      const dx = b.x - a.x || 0.01;
      const dy = b.y - a.y || 0.01;
      if (dx * dx + dy * dy >= wanted * wanted) continue;
      const distance = Math.sqrt(dx * dx + dy * dy);
      const push = (0.6 * (wanted - distance)) / distance;
      const share = b.r / (a.r + b.r); // The smaller one gives way.
      a.x -= dx * push * share;
      a.y -= dy * push * share;
      b.x += dx * push * (1 - share);
      b.y += dy * push * (1 - share);
    }
  }
}

function confine(discs, { width, height }, heat) {
  for (const disc of discs) {
    const gravity = 0.01 * heat * disc.freedom;
    const edge = disc.r + MARGIN;
    // Weaker along the longer side, so that the discs take the map's shape.
    disc.x = clamp(disc.x + (width / 2 - disc.x) * gravity * (height / width), edge, width - edge);
    disc.y = clamp(disc.y + (height / 2 - disc.y) * gravity * (width / height), edge, height - edge);
  }
}

/**
 * Returns a Map from id to {x, y, r}. `communities` come largest first, `before` is the previous
 * result, and `parentOf(id)` names the community that a new one split from, if that is known.
 */
export function arrange(communities, links, box, before, parentOf) {
  if (communities.length === 0) return new Map();
  const r = radii(communities.map(({ size }) => size), box);
  const places = new Map(
    communities.map(({ id }, i) => {
      const { x, y } = before.get(id) ?? { x: NaN, y: NaN };
      return [id, { x, y, r: r[i], freedom: before.has(id) ? SETTLED : 1, tension: 1 }];
    }),
  );
  const discs = [...places.values()];
  const gap = gapFor(discs, box);
  const heaviest = Math.max(...links.map(({ weight }) => weight));
  const springs = links.map(({ a, b, weight }) => ({
    a: places.get(a),
    b: places.get(b),
    strength: weight / heaviest,
  }));
  for (const { a, b, strength } of springs) {
    a.tension += strength;
    b.tension += strength;
  }

  const placed = discs.filter(({ x }) => !Number.isNaN(x));
  const shareNew = 1 - placed.length / discs.length;
  for (const [id, disc] of places) {
    if (before.has(id)) continue;
    const near = before.get(parentOf(id)) ?? { x: box.width / 2, y: box.height / 2 };
    findRoom(disc, near, placed, box, gap);
    placed.push(disc);
  }

  // The later rounds only separate, so that no overlap is left. The more discs are new, the longer that takes.
  const rounds = WARM_ROUNDS * (1.5 + 8.5 * shareNew);
  for (let round = 0; round < rounds; round++) {
    const heat = Math.max(0, 1 - round / WARM_ROUNDS);
    attract(springs, gap, 0.08 * heat);
    separate(discs, gap);
    confine(discs, box, heat);
  }
  return places;
}
