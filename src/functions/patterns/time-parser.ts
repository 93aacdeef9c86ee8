import { daysOf, isValidDate, MS_PER_DAY, MS_PER_SECOND, yearOf } from "../../data/time/calendar.js";
import { findTimeZone, type TimeZone } from "../../data/time/zones.js";
import { quoteCharacter } from "./like.js";
import { abbreviated, type Dialect, MONTHS, patternError, type Token, tokensOf, WEEKDAYS } from "./time-pattern.js";

export interface ParsedTime {
  /** To the millisecond. */
  readonly localMs: number;
  /** The zone or offset that the text itself names. */
  readonly zone: TimeZone | undefined;
}

interface Fields {
  year: number;
  month: number;
  day: number;
  dayOfYear: number | undefined;
  hour: number;
  isOnDial: boolean;
  isAfternoon: boolean;
  minute: number;
  second: number;
  ms: number;
  zoneName: string | undefined;
}

interface FieldParser {
  readonly source: string;
  store(fields: Fields, text: string): void;
}

const NUMBERS: Readonly<Record<string, ((fields: Fields, value: number) => unknown) | undefined>> = {
  y: (fields, value) => (fields.year = value),
  u: (fields, value) => (fields.year = value),
  Y: (fields, value) => (fields.year = value),
  M: (fields, value) => (fields.month = value),
  L: (fields, value) => (fields.month = value),
  d: (fields, value) => (fields.day = value),
  D: (fields, value) => (fields.dayOfYear = value),
  H: (fields, value) => (fields.hour = value),
  k: (fields, value) => (fields.hour = value === 24 ? 0 : value),
  h: (fields, value) => Object.assign(fields, { hour: value, isOnDial: true }),
  K: (fields, value) => Object.assign(fields, { hour: value, isOnDial: true }),
  m: (fields, value) => (fields.minute = value),
  s: (fields, value) => (fields.second = value),
  S: (fields, value) => (fields.ms = value),
  n: (fields, value) => (fields.ms = Math.floor(value / 1e6)),
};

/** `SimpleDateFormat` places a two-digit year at most this far ahead of today. */
const YEARS_AHEAD = 20;

function numberParser(
  letter: string,
  width: number,
  dialect: Dialect,
  next: Token | undefined,
): FieldParser | undefined {
  const store = dialect === "legacy" && letter === "u" ? () => undefined : NUMBERS[letter];
  if (!store) return undefined;
  const isFixed = dialect === "legacy" ? next?.kind === "field" : width > 1 || letter === "S";
  const source = isFixed ? `\\d{${width}}` : "\\d{1,9}";
  if (letter === "S" && dialect === "modern") {
    return { source, store: (fields, text) => store(fields, Number(text.padEnd(3, "0").slice(0, 3))) };
  }
  if (width !== 2 || !"yuY".includes(letter)) return { source, store: (fields, text) => store(fields, Number(text)) };
  const latest = dialect === "modern" ? 2099 : yearOf(Math.floor(Date.now() / MS_PER_DAY)) + YEARS_AHEAD;
  return {
    source,
    store: (fields, text) => store(fields, text.length === 2 ? latest - ((latest - Number(text)) % 100) : Number(text)),
  };
}

function wordParser(letter: string, width: number, dialect: Dialect): FieldParser | undefined {
  const spellings = (names: string[]): string =>
    (dialect === "legacy" ? [4, 3] : [width])
      .flatMap((at) => names.map((name) => abbreviated(name, at, dialect)))
      .join("|");
  if (letter === "E") return { source: spellings(WEEKDAYS), store: () => undefined };
  if (letter === "a") return { source: "AM|PM", store: (fields, text) => (fields.isAfternoon = /^p/i.test(text)) };
  if ("XxZzV".includes(letter)) {
    const source = "(?:GMT|UTC)?[+-]\\d\\d(?::?\\d\\d)?|[A-Za-z]+(?:/[A-Za-z_-]+)*";
    return { source, store: (fields, text) => (fields.zoneName = text) };
  }
  if (!"ML".includes(letter) || width < 3) return undefined;
  const monthOf = (text: string): number => MONTHS.findIndex((name) => name.toLowerCase().startsWith(text)) + 1;
  return { source: spellings(MONTHS), store: (fields, text) => (fields.month = monthOf(text.toLowerCase())) };
}

function resolve(fields: Fields): ParsedTime | undefined {
  const { year, month, day, dayOfYear, minute, second, isOnDial, zoneName } = fields;
  const hour = isOnDial ? (fields.hour % 12) + (fields.isAfternoon ? 12 : 0) : fields.hour;
  const days = dayOfYear === undefined ? daysOf(year, month, day) : daysOf(year, 1, dayOfYear);
  const zone = zoneName === undefined ? undefined : findTimeZone(zoneName);
  if (year > 9999 || !isValidDate(year, month, day) || yearOf(days) !== year) return undefined;
  if (fields.hour > (isOnDial ? 12 : 23) || minute > 59 || second > 59) return undefined;
  if (zoneName !== undefined && !zone) return undefined;
  return { localMs: days * MS_PER_DAY + ((hour * 60 + minute) * 60 + second) * MS_PER_SECOND + fields.ms, zone };
}

const EPOCH: Fields = {
  year: 1970,
  month: 1,
  day: 1,
  dayOfYear: undefined,
  hour: 0,
  isOnDial: false,
  isAfternoon: false,
  minute: 0,
  second: 0,
  ms: 0,
  zoneName: undefined,
};

/** The legacy dialect takes numbers of any width, and ignores whatever follows the last field. */
export function compileTimeParser(pattern: string, dialect: Dialect): (text: string) => ParsedTime | undefined {
  const tokens = tokensOf(pattern, dialect);
  const parsers: FieldParser[] = [];
  let [source, open] = ["", 0];
  for (const [index, token] of tokens.entries()) {
    if (token.kind === "text") {
      source += [...token.text].map(quoteCharacter).join("");
    } else if (token.kind === "field") {
      const { letter, width } = token;
      const parser = wordParser(letter, width, dialect) ?? numberParser(letter, width, dialect, tokens[index + 1]);
      if (!parser) throw patternError(pattern, `the letter '${letter}' cannot be parsed. Put plain text in quotes`);
      parsers.push(parser);
      source += `(${parser.source})`;
    } else {
      open += token.kind === "open" ? 1 : -1;
      if (open < 0) throw patternError(pattern, "a ']' has no '['");
      source += token.kind === "open" ? "(?:" : ")?";
    }
  }
  const regex = new RegExp(dialect === "legacy" ? `^\\s*${source}` : `^${source}${")?".repeat(open)}$`, "iu");
  return (text) => {
    const match = regex.exec(text);
    if (!match) return undefined;
    const fields = { ...EPOCH };
    parsers.forEach((parser, index) => match[index + 1] !== undefined && parser.store(fields, match[index + 1]));
    return resolve(fields);
  };
}
