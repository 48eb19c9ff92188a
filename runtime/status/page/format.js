// Numbers and times, as people read them.

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const exact = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });

export const unknown = "–";

/** @param {number} count */
export function compact(count) {
  return short.format(count < 10 ? Math.round(count * 10) / 10 : count);
}

/** @param {number | null} count */
export function whole(count) {
  return count === null ? unknown : exact.format(count);
}

/** @param {number} perSecond */
export function rate(perSecond) {
  return `${compact(perSecond)}/s`;
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(share * 100)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count * 1.0005, 1)) / 3), 4);
  return `${compact(count / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power] ?? ""}`;
}

/** @param {number | null} seconds */
export function latency(seconds) {
  if (seconds === null) return unknown;
  if (seconds === 0) return "≈ 0";
  if (seconds >= 60) return duration(seconds);
  const power = Math.min(Math.max(-Math.floor(Math.log10(seconds * 1.005) / 3), 0), 3);
  const amount = Number((seconds * 1000 ** power).toPrecision(2));
  return `${amount} ${["s", "ms", "µs", "ns"][power] ?? ""}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${Math.floor(seconds)} s`;
  if (hours === 0) return `${minutes} min ${Math.floor(seconds % 60)} s`;
  if (hours < 24) return `${hours} h ${minutes % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** @param {number} time In seconds since 1970. */
export function clock(time) {
  return timeOfDay.format(time * 1000);
}
