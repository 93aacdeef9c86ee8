import { padded } from "../../data/text/temporal.js";
import {
  type CivilDate,
  civilOf,
  dayOfYear,
  floorMod,
  isoWeekdayOf,
  MS_PER_DAY,
  MS_PER_HOUR,
  MS_PER_MINUTE,
  MS_PER_SECOND,
  yearOf,
} from "../../data/time/calendar.js";
import type { TimeZone } from "../../data/time/zones.js";
import { abbreviated, type Dialect, MONTHS, patternError, tokensOf, WEEKDAYS } from "./time-pattern.js";

interface Moment extends CivilDate {
  readonly days: number;
  readonly msOfDay: number;
  readonly nanoOfSecond: number;
  readonly instantMs: number;
}

type FieldPrinter = (moment: Moment) => string;

const hourOf = ({ msOfDay }: Moment): number => Math.floor(msOfDay / MS_PER_HOUR);
const quarterOf = ({ month }: Moment): number => Math.ceil(month / 3);

/** Weeks are those of the United States: they start on Sunday, and belong to the year of their Saturday. */
const weekdayOf = ({ days }: Moment): number => (isoWeekdayOf(days) % 7) + 1;
const saturdayOf = (moment: Moment): number => moment.days + 7 - weekdayOf(moment);

const NUMBERS: Readonly<Record<string, ((moment: Moment) => number) | undefined>> = {
  y: ({ year }) => (year > 0 ? year : 1 - year),
  u: ({ year }) => year,
  Y: (moment) => yearOf(saturdayOf(moment)),
  Q: quarterOf,
  q: quarterOf,
  M: ({ month }) => month,
  L: ({ month }) => month,
  w: (moment) => Math.ceil(dayOfYear(saturdayOf(moment)) / 7),
  W: (moment) => Math.ceil((moment.day + 7 - weekdayOf(moment)) / 7),
  F: ({ day }) => Math.ceil(day / 7),
  D: ({ days }) => dayOfYear(days),
  d: ({ day }) => day,
  e: weekdayOf,
  c: weekdayOf,
  H: hourOf,
  k: (moment) => hourOf(moment) || 24,
  K: (moment) => hourOf(moment) % 12,
  h: (moment) => hourOf(moment) % 12 || 12,
  m: ({ msOfDay }) => Math.floor(msOfDay / MS_PER_MINUTE) % 60,
  s: ({ msOfDay }) => Math.floor(msOfDay / MS_PER_SECOND) % 60,
  A: ({ msOfDay }) => msOfDay,
  n: ({ nanoOfSecond }) => nanoOfSecond,
  N: ({ msOfDay, nanoOfSecond }) => Math.floor(msOfDay / MS_PER_SECOND) * 1e9 + nanoOfSecond,
};

const QUARTERS = ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"];

function numberPrinter(letter: string, width: number, dialect: Dialect): FieldPrinter | undefined {
  if (dialect === "legacy" && letter === "u") return ({ days }) => padded(isoWeekdayOf(days), width);
  if (letter === "S") {
    if (dialect === "legacy") return ({ msOfDay }) => padded(msOfDay % MS_PER_SECOND, width);
    return ({ nanoOfSecond }) => padded(nanoOfSecond, 9).slice(0, width);
  }
  const read = NUMBERS[letter];
  const isShortYear = width === 2 && "yuY".includes(letter);
  return read && ((moment) => padded(isShortYear ? floorMod(read(moment), 100) : read(moment), width));
}

function wordPrinter(letter: string, width: number, dialect: Dialect): FieldPrinter | undefined {
  if (letter === "a") return (moment) => (hourOf(moment) < 12 ? "AM" : "PM");
  if (letter === "G") return ({ year }) => (year > 0 ? "AD" : "BC");
  if (letter === "E" || (width >= 3 && "ec".includes(letter))) {
    return ({ days }) => abbreviated(WEEKDAYS[isoWeekdayOf(days) - 1], width, dialect);
  }
  if (width >= 3 && "ML".includes(letter)) return ({ month }) => abbreviated(MONTHS[month - 1], width, dialect);
  if (width === 3 && "Qq".includes(letter)) return (moment) => `Q${quarterOf(moment)}`;
  if (width === 4 && "Qq".includes(letter)) return (moment) => QUARTERS[quarterOf(moment) - 1];
  return undefined;
}

function zonePrinter(letter: string, width: number, zone: TimeZone): FieldPrinter | undefined {
  if (letter === "V") return () => zone.name;
  if (letter === "z") {
    if (/[+-]\d/.test(zone.name)) return () => zone.name;
    const format = new Intl.DateTimeFormat("en-US", {
      timeZone: zone.name,
      timeZoneName: width < 4 ? "short" : "long",
    });
    return ({ instantMs }) => format.formatToParts(instantMs).find(({ type }) => type === "timeZoneName")!.value;
  }
  if (!"XxZ".includes(letter)) return undefined;
  return ({ instantMs }) => {
    const minutes = Math.trunc(zone.offsetAt(instantMs) / MS_PER_MINUTE);
    if (minutes === 0 && letter === "X") return "Z";
    const hours = `${minutes < 0 ? "-" : "+"}${padded(Math.floor(Math.abs(minutes) / 60), 2)}`;
    if (letter !== "Z" && width === 1 && minutes % 60 === 0) return hours;
    return hours + (letter !== "Z" && width >= 3 ? ":" : "") + padded(Math.abs(minutes) % 60, 2);
  };
}

/** Prints an instant, given as milliseconds and further nanoseconds. */
export type TimePrinter = (instantMs: number, nanos: number) => string;

/** Without a zone the time is a local one, and the pattern may not ask for its zone. */
export function compileTimePrinter(pattern: string, dialect: Dialect, zone?: TimeZone): TimePrinter {
  const tokens = tokensOf(pattern, dialect);
  const parts = tokens.map((token): FieldPrinter => {
    if (token.kind !== "field") return () => (token.kind === "text" ? token.text : "");
    const { letter, width } = token;
    const printer =
      wordPrinter(letter, width, dialect) ??
      numberPrinter(letter, width, dialect) ??
      (zone && zonePrinter(letter, width, zone));
    if (!printer) throw patternError(pattern, `the letter '${letter}' means nothing here. Put plain text in quotes`);
    return printer;
  });
  const print: TimePrinter = (instantMs, nanos) => {
    const localMs = instantMs + (zone?.offsetAt(instantMs) ?? 0);
    const [days, msOfDay] = [Math.floor(localMs / MS_PER_DAY), floorMod(localMs, MS_PER_DAY)];
    const { year, month, day } = civilOf(days);
    const moment = {
      year,
      month,
      day,
      days,
      msOfDay,
      nanoOfSecond: (msOfDay % MS_PER_SECOND) * 1e6 + nanos,
      instantMs,
    };
    return parts.reduce((printed, part) => printed + part(moment), "");
  };
  const grainMs = Math.min(
    MS_PER_DAY,
    ...tokens.map((token) => (token.kind === "field" ? grainOf(token.letter) : Infinity)),
  );
  return grainMs === 0 ? print : reusingLastText(print, grainMs, zone);
}

/** For how long a stretch of local time the field stays the same. 0 for fractions of a second, and for zones. */
function grainOf(letter: string): number {
  if ("GyuYQqMLwWFDdEec".includes(letter)) return MS_PER_DAY;
  if ("aHkKh".includes(letter)) return MS_PER_HOUR;
  return letter === "m" ? MS_PER_MINUTE : letter === "s" ? MS_PER_SECOND : 0;
}

/** Times mostly come in order, so one is likely to print as the one before did. */
function reusingLastText(print: TimePrinter, grainMs: number, zone: TimeZone | undefined): TimePrinter {
  const last = { grain: NaN, text: "" };
  return (instantMs, nanos) => {
    const grain = Math.floor((instantMs + (zone?.offsetAt(instantMs) ?? 0)) / grainMs);
    if (grain !== last.grain) [last.grain, last.text] = [grain, print(instantMs, nanos)];
    return last.text;
  };
}
