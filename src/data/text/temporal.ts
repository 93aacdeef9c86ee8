import type { Exact } from "../exact.js";
import {
  civilOf,
  daysOf,
  floorMod,
  isValidDate,
  MS_PER_DAY,
  MS_PER_HOUR,
  MS_PER_MINUTE,
  MS_PER_SECOND,
} from "../time/calendar.js";
import { msOf, nanosOf, ticksOf } from "../time/ticks.js";
import { type TimeZone, toInstant, toLocal } from "../time/zones.js";
import type { TemporalType } from "../types.js";

const DATE = /^(\d{4})-(\d\d?)-(\d\d?)$/;
const TIME = /^(\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{0,9}))?)?$/;

/** `2024-02-29` or `2024-2-9`. */
export function parseDate(text: string): number | undefined {
  const match = DATE.exec(text);
  if (!match) return undefined;
  const [year, month, day] = [Number(match[1]), Number(match[2]), Number(match[3])];
  return isValidDate(year, month, day) ? daysOf(year, month, day) : undefined;
}

/** `10:11`, `10:11:12` or `10:11:12.345`. Digits past the millisecond are dropped. */
export function parseTime(text: string): number | undefined {
  const nanos = parseNanoOfDay(text);
  return nanos === undefined ? undefined : Math.floor(nanos / 1e6);
}

function parseNanoOfDay(text: string): number | undefined {
  const match = TIME.exec(text);
  if (!match) return undefined;
  const [hour, minute, second] = [Number(match[1]), Number(match[2]), Number(match[3] ?? 0)];
  if (hour > 23 || minute > 59 || second > 59) return undefined;
  return ((hour * 60 + minute) * 60 + second) * 1e9 + Number((match[4] ?? "").padEnd(9, "0"));
}

/**
 * A date, perhaps followed by a space and a time. Digits past the type's precision are dropped. With a zone, the text
 * is a local time there and the result an instant.
 */
export function parseTimestamp(text: string, type: TemporalType, zone?: TimeZone): Exact | undefined {
  const space = text.indexOf(" ");
  const days = parseDate(space < 0 ? text : text.slice(0, space));
  const nanos = space < 0 ? 0 : parseNanoOfDay(text.slice(space + 1));
  if (days === undefined || nanos === undefined) return undefined;
  const ms = days * MS_PER_DAY + Math.floor(nanos / 1e6);
  return ticksOf(zone ? toInstant(ms, zone) : ms, nanos % 1e6, type);
}

export function padded(value: number, width: number): string {
  return value < 0 ? `-${padded(-value, width)}` : String(value).padStart(width, "0");
}

export function formatDate(days: number): string {
  const { year, month, day } = civilOf(days);
  return `${padded(year, 4)}-${padded(month, 2)}-${padded(day, 2)}`;
}

/** Prints exactly `precision` digits of the second. */
export function formatTime(msOfDay: number, precision: number, nanos = 0): string {
  const hour = padded(Math.floor(msOfDay / MS_PER_HOUR), 2);
  const minute = padded(Math.floor(msOfDay / MS_PER_MINUTE) % 60, 2);
  const second = padded(Math.floor(msOfDay / MS_PER_SECOND) % 60, 2);
  if (precision === 0) return `${hour}:${minute}:${second}`;
  return `${hour}:${minute}:${second}.${padded((msOfDay % MS_PER_SECOND) * 1e6 + nanos, 9).slice(0, precision)}`;
}

/** Prints as many digits of the second as the type has. With a zone, prints the local time there of an instant. */
export function formatTimestamp(ticks: Exact, type: TemporalType, zone?: TimeZone): string {
  const ms = zone ? toLocal(msOf(ticks, type), zone) : msOf(ticks, type);
  const clock = formatTime(floorMod(ms, MS_PER_DAY), type.precision, nanosOf(ticks, type));
  return `${formatDate(Math.floor(ms / MS_PER_DAY))} ${clock}`;
}
