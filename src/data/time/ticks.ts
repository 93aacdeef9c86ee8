import { add, divideFlooring, type Exact, multiply, subtract } from "../exact.js";
import { type TemporalType, ticksPerMs } from "../types.js";

export const NANOS_PER_MS = 1_000_000;

/** The millisecond that a timestamp falls in. */
export function msOf(ticks: Exact, type: TemporalType): number {
  return Number(type.precision <= 3 ? ticks : divideFlooring(ticks, ticksPerMs(type)));
}

/** The nanoseconds past `msOf`. */
export function nanosOf(ticks: Exact, type: TemporalType): number {
  if (type.precision <= 3) return 0;
  const unit = ticksPerMs(type);
  return Number(subtract(ticks, multiply(msOf(ticks, type), unit))) * (NANOS_PER_MS / unit);
}

/** Drops the digits beyond the type's precision. */
export function ticksOf(ms: number, nanos: number, type: TemporalType): Exact {
  if (type.precision <= 3) return truncateMs(ms, type.precision);
  const unit = ticksPerMs(type);
  const kept = nanos - (nanos % 10 ** (9 - type.precision));
  return add(multiply(ms, unit), kept / (NANOS_PER_MS / unit));
}

/** Keeps `precision` digits of the second. */
export function truncateMs(ms: number, precision: number): number {
  if (precision >= 3) return ms;
  const step = 10 ** (3 - precision);
  return Math.floor(ms / step) * step;
}
