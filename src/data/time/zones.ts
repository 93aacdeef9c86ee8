import { SqlError } from "../../common/errors.js";
import { MS_PER_DAY, MS_PER_HOUR, MS_PER_MINUTE, MS_PER_SECOND } from "./calendar.js";

/** Local times are counted like instants: milliseconds since the zone's clocks showed 1970-01-01 00:00:00. */
export interface TimeZone {
  readonly name: string;
  /** How many milliseconds the zone's clocks are ahead of UTC at an instant. */
  offsetAt(instantMs: number): number;
}

const zones = new Map<string, TimeZone>();
const MAX_CACHED_ZONES = 2000;

/** Accepts region names such as 'Asia/Tokyo', and 'UTC', 'GMT+08:00' or '+08:00'. */
export function findTimeZone(name: string): TimeZone | undefined {
  const known = zones.get(name);
  if (known) return known;
  const offset = parseOffset(name);
  const zone = offset === undefined ? regionZone(name) : { name, offsetAt: () => offset };
  if (zone && zones.size < MAX_CACHED_ZONES) zones.set(name, zone);
  return zone;
}

export function timeZoneNamed(name: string): TimeZone {
  const zone = findTimeZone(name);
  if (zone) return zone;
  throw new SqlError(`Unknown time zone '${name}'. Use a name such as 'Asia/Tokyo' or an offset such as 'GMT+08:00'.`);
}

export function toLocal(instantMs: number, zone: TimeZone): number {
  return instantMs + zone.offsetAt(instantMs);
}

/** A time that occurs twice means the first. One that the clocks skip moves forward by the length of the gap. */
export function toInstant(localMs: number, zone: TimeZone): number {
  const before = zone.offsetAt(localMs - MS_PER_DAY);
  if (zone.offsetAt(localMs - before) === before) return localMs - before;
  const after = zone.offsetAt(localMs + MS_PER_DAY);
  return localMs - (zone.offsetAt(localMs - after) === after ? after : before);
}

const OFFSET = /^(?:GMT|UTC|UT)?([+-])(\d{1,2})(?::?([0-5]\d)(?::?([0-5]\d))?)?$/;
const UTC_NAMES = new Set(["UTC", "GMT", "UT", "Z", "Etc/UTC"]);

export function parseOffset(text: string): number | undefined {
  if (UTC_NAMES.has(text)) return 0;
  const match = OFFSET.exec(text);
  if (!match) return undefined;
  const [, sign, hours, minutes = "0", seconds = "0"] = match;
  const size = Number(hours) * MS_PER_HOUR + Number(minutes) * MS_PER_MINUTE + Number(seconds) * MS_PER_SECOND;
  if (size > 18 * MS_PER_HOUR) return undefined;
  return sign === "-" ? 0 - size : size;
}

function regionZone(name: string): TimeZone | undefined {
  if (!/^[A-Za-z]/.test(name)) return undefined;
  try {
    return new RegionZone(name, new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" }));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The offsets during one day of UTC. No zone changes its offset twice in a day. */
interface DayOffsets {
  readonly before: number;
  readonly changeMs: number;
  readonly after: number;
}

const MAX_CACHED_DAYS = 100_000;
const MAX_DATE_MS = 8.64e15;

/** Asking `Intl` takes microseconds, so it is asked about each day once. */
class RegionZone implements TimeZone {
  private readonly days = new Map<number, DayOffsets>();

  constructor(
    readonly name: string,
    private readonly format: Intl.DateTimeFormat,
  ) {}

  offsetAt(instantMs: number): number {
    const day = Math.floor(instantMs / MS_PER_DAY);
    const offsets = this.days.get(day) ?? this.learn(day);
    return instantMs < offsets.changeMs ? offsets.before : offsets.after;
  }

  private learn(day: number): DayOffsets {
    let [earlier, changeMs] = [day * MS_PER_DAY, (day + 1) * MS_PER_DAY];
    const [before, after] = [this.ask(earlier), this.ask(changeMs)];
    while (before !== after && changeMs - earlier > 1) {
      const middle = earlier + Math.floor((changeMs - earlier) / 2);
      if (this.ask(middle) === before) earlier = middle;
      else changeMs = middle;
    }
    if (this.days.size >= MAX_CACHED_DAYS) this.days.clear();
    const offsets = { before, changeMs, after };
    this.days.set(day, offsets);
    return offsets;
  }

  private ask(instantMs: number): number {
    const text = this.format.format(Math.max(-MAX_DATE_MS, Math.min(MAX_DATE_MS, instantMs)));
    return parseOffset(text.slice(text.indexOf("GMT")))!;
  }
}
