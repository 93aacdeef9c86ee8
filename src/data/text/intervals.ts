import { MS_PER_DAY, MS_PER_HOUR, MS_PER_MINUTE, MS_PER_SECOND } from "../time/calendar.js";
import { formatTime, padded } from "./temporal.js";

export type IntervalField = "YEAR" | "MONTH" | "DAY" | "HOUR" | "MINUTE" | "SECOND";

interface FieldSyntax {
  readonly name: IntervalField;
  /** In months or milliseconds. */
  readonly size: number;
  /** What precedes the field, and what it stays below, unless it is the first. */
  readonly separator: string;
  readonly limit: number;
}

const YEAR_MONTH: readonly FieldSyntax[] = [
  { name: "YEAR", size: 12, separator: "", limit: Infinity },
  { name: "MONTH", size: 1, separator: "-", limit: 12 },
];

const DAY_TIME: readonly FieldSyntax[] = [
  { name: "DAY", size: MS_PER_DAY, separator: "", limit: Infinity },
  { name: "HOUR", size: MS_PER_HOUR, separator: " ", limit: 24 },
  { name: "MINUTE", size: MS_PER_MINUTE, separator: ":", limit: 60 },
  { name: "SECOND", size: MS_PER_SECOND, separator: ":", limit: 60 },
];

/** The months or milliseconds of `INTERVAL 'text' first TO last`. */
export function parseInterval(text: string, first: IntervalField, last: IntervalField = first): number | undefined {
  const family = first === "YEAR" || first === "MONTH" ? YEAR_MONTH : DAY_TIME;
  const indexOf = (wanted: IntervalField): number => family.findIndex(({ name }) => name === wanted);
  const fields = family.slice(indexOf(first), indexOf(last) + 1);
  if (fields.length === 0) return undefined;
  const digits = fields.map(({ separator }, index) => `${index === 0 ? "" : separator}(\\d+)`).join("");
  const match = new RegExp(`^([+-]?)${digits}${last === "SECOND" ? "(?:\\.(\\d*))?" : ""}$`).exec(text.trim());
  if (!match) return undefined;
  let total = Number((match[fields.length + 2] ?? "").padEnd(3, "0").slice(0, 3));
  for (const [index, { size, limit }] of fields.entries()) {
    const count = Number(match[index + 2]);
    if (index > 0 && count >= limit) return undefined;
    total += count * size;
  }
  if (total > (family === YEAR_MONTH ? 2 ** 31 - 1 : Number.MAX_SAFE_INTEGER)) return undefined;
  return match[1] === "-" ? 0 - total : total;
}

/** `+1-02` */
export function formatYearMonthInterval(months: number): string {
  const size = Math.abs(months);
  return `${months < 0 ? "-" : "+"}${Math.floor(size / 12)}-${padded(size % 12, 2)}`;
}

/** `+1 02:03:04.000` */
export function formatDayTimeInterval(ms: number): string {
  const size = Math.abs(ms);
  return `${ms < 0 ? "-" : "+"}${Math.floor(size / MS_PER_DAY)} ${formatTime(size % MS_PER_DAY, 3)}`;
}
