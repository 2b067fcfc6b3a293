// Numbers and times as people read them.

const NONE = "–";

function numbers(options) {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (Number.isFinite(value) ? format(value) : NONE);
}

export const whole = numbers({ maximumFractionDigits: 0 });
export const brief = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const score = numbers({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
const digits = numbers({ maximumSignificantDigits: 3 });
const scientific = numbers({ notation: "scientific", maximumSignificantDigits: 2 });

/** Attractions and densities span many orders of magnitude. */
export function measure(value) {
  if (value !== 0 && Math.abs(value) < 0.0001) return scientific(value);
  return Math.abs(value) < 100_000 ? digits(value) : brief(value);
}

export const count = (n, one, many = `${one}s`) => `${whole(n)} ${n === 1 ? one : many}`;

/** In UTC, like the records. A time in 1970 is taken to count from the start of its stream. */
export function date(seconds, zone = "") {
  const [day, time] = new Date(seconds * 1000).toISOString().split(/[T.]/);
  if (day.startsWith("1970-")) return `day ${Math.floor(seconds / 86_400) + 1}, ${time}`;
  return `${day} ${time}${zone}`;
}

/** A stream without times has a clock of 0, and only its event numbers tell when. */
export const when = ({ time, event }) => (time ? date(time) : `event ${whole(event)}`);
