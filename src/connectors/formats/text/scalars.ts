/** How text formats and partition names spell values. These are the rules of Flink's formats, not those of CAST. */
import { add, type Exact } from "../../../data/exact.js";
import { formatValue } from "../../../data/text/format.js";
import { parseDecimal, parseDouble, parseInteger } from "../../../data/text/numbers.js";
import { formatTime, formatTimestamp, parseDate, parseTime, parseTimestamp } from "../../../data/text/temporal.js";
import { truncateMs } from "../../../data/time/ticks.js";
import { parseOffset } from "../../../data/time/zones.js";
import { type DecimalType, isInteger, isNumeric, type SqlType, type TemporalType } from "../../../data/types.js";
import { ticksPerMs, typeName } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { Warnings } from "../format.js";

export interface ScalarRules extends Warnings {
  /** What may stand between a date and a time: " ", "T", or " T" for either. */
  readonly timeSeparators: string;
  /** Refuses what Flink would round, cut or take for FALSE or NULL. */
  readonly lossless: boolean;
}

/** Gives `undefined` for text that is no value of the type. */
export type ScalarParser = (text: string) => Value | undefined;

export const LEADING_ZERO = /^[+-]?0\d/;

export function scalarParser(type: SqlType, rules: ScalarRules): ScalarParser {
  if (type.kind === "CHAR" || type.kind === "VARCHAR") return (text) => text;
  const parse = trimmedParser(type, rules);
  if (!rules.lossless) return (text) => parse(text.trim());
  return (text) => (losesDigits(text.trim(), type) ? undefined : parse(text.trim()));
}

function trimmedParser(type: SqlType, rules: ScalarRules): ScalarParser {
  if (isInteger(type)) return (text) => parseInteger(text, type);
  switch (type.kind) {
    case "BOOLEAN":
      return (text) => parseBoolean(text, rules);
    case "DECIMAL":
      return (text) => parseFittingDecimal(text, type, rules);
    case "DOUBLE":
      return parseDouble;
    case "FLOAT":
      return (text) => {
        const value = parseDouble(text);
        return value && Math.fround(value);
      };
    case "DATE":
      return parseDate;
    case "TIME":
      return (text) => {
        const ms = parseTime(text);
        return ms && truncateMs(ms, type.precision);
      };
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ":
      return (text) => parseMoment(text, type, rules);
    case "BINARY":
    case "VARBINARY":
      return (text) => (/^[A-Za-z0-9+/]*={0,2}$/.test(text) ? Buffer.from(text, "base64") : undefined);
    case "NULL":
      return () => null;
    default:
      return (text) => parseInteger(text, { kind: "BIGINT" });
  }
}

function parseBoolean(text: string, rules: ScalarRules): boolean | undefined {
  const word = text.toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  if (rules.lossless) return undefined;
  rules.warn("A BOOLEAN field that is neither 'true' nor 'false' was read as FALSE, as Flink does.");
  return false;
}

function parseFittingDecimal(text: string, type: DecimalType, rules: ScalarRules): Value | undefined {
  const value = parseDecimal(text, type);
  if (value !== null) return value;
  if (rules.lossless) return undefined;
  rules.warn(`A number too large for ${typeName(type)} was read as NULL, as Flink does. Declare a wider type.`);
  return null;
}

const MOMENT = /^([\d-]+)(?:([ T])([\d:.]+) ?(Z|UTC|[+-][\d:]+)?)?$/;

function parseMoment(text: string, type: TemporalType, { timeSeparators }: ScalarRules): Exact | undefined {
  const [, date, separator = "", time, zone] = MOMENT.exec(text) ?? [];
  if (date === undefined || !timeSeparators.includes(separator)) return undefined;
  if ((zone !== undefined) !== (type.kind === "TIMESTAMP_LTZ")) return undefined;
  const local = parseTimestamp(time === undefined ? date : `${date} ${time}`, type);
  const offsetMs = zone === undefined ? 0 : parseOffset(zone);
  return local === undefined || offsetMs === undefined ? undefined : add(local, -offsetMs * ticksPerMs(type));
}

function losesDigits(text: string, type: SqlType): boolean {
  if (isNumeric(type) && (LEADING_ZERO.test(text) || text.startsWith("+"))) return true;
  if (type.kind === "DOUBLE") return !survivesDouble(text);
  if (type.kind === "DECIMAL") return /e/i.test(text) || fractionDigits(text) > type.scale;
  return "precision" in type && fractionDigits(text) > type.precision;
}

/** The digits after the point, without trailing zeros. */
export function fractionDigits(text: string): number {
  return /\.(\d*[1-9])/.exec(text)?.[1].length ?? 0;
}

/** Whether a number has no more digits than a double prints with. One with an exponent is taken to be approximate. */
export function survivesDouble(text: string): boolean {
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(Number(text));
  if (!/^-?[\d.]+$/.test(text)) return /^(NaN|-?Infinity)$/.test(text) || Number.isFinite(Number(text));
  return (/[1-9](\d*[1-9])?/.exec(text.replace(".", ""))?.[0].length ?? 0) <= 17;
}

/** The inverse of `scalarParser`, for values that are not NULL. */
export function scalarFormatter(type: SqlType, timeSeparator = " "): (value: Value) => string {
  switch (type.kind) {
    case "CHAR":
    case "VARCHAR":
      return (value) => value as string;
    case "BOOLEAN":
    case "INTERVAL_DAY_TIME":
    case "INTERVAL_YEAR_MONTH":
      return (value) => (value as boolean | number).toString();
    case "BINARY":
    case "VARBINARY":
      return (value) => Buffer.from(value as Uint8Array).toString("base64");
    case "TIME":
      return (value) => trimFraction(formatTime(value as number, 3));
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ": {
      const zone = type.kind === "TIMESTAMP" ? "" : "Z";
      return (value) => trimFraction(formatTimestamp(value as Exact, type)).replace(" ", timeSeparator) + zone;
    }
    default:
      return (value) => formatValue(value, type, "UTC");
  }
}

function trimFraction(text: string): string {
  return text.includes(".") ? text.replace(/\.?0*$/, "") : text;
}

/** A printed decimal without trailing zeros, as Java's BigDecimal prints it: `1E+5`, `12.5`, `1E-7`. */
export function scientific(plain: string): string {
  const [, sign, whole, fraction = ""] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(plain)!;
  const significant = (whole + fraction).replace(/^0+/, "");
  if (significant === "") return "0";
  const digits = significant.replace(/0+$/, "");
  const exponent = significant.length - fraction.length - 1;
  if (exponent < digits.length && exponent >= -6) return trimFraction(plain);
  const mantissa = digits.length > 1 ? `${digits[0]}.${digits.slice(1)}` : digits;
  return `${sign}${mantissa}E${exponent < 0 ? "" : "+"}${exponent}`;
}
