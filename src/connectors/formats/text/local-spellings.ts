/** Rewrites numbers and dates as people spell them into the plain spelling. Any other text is left as it is. */

export type DecimalSeparator = "." | ",";
export type DateOrder = "DMY" | "MDY" | "YMD";

const NUMBERS: Record<DecimalSeparator, RegExp> = { ".": numberPattern("\\.", ","), ",": numberPattern(",", "\\.") };

/** `(7.25)` and `7.25-`. Without a point or comma, these are more often footnotes and codes. */
const BOOKED_NEGATIVE = /^(?=.*[.,])(?:\((\d.*)\)|(\d.*)-)$/;
const PYTHON_NUMBERS = new Map(Object.entries({ nan: "NaN", inf: "Infinity", "-inf": "-Infinity" }));

/** Thousands come in threes, or in twos before the last three as in India. */
function numberPattern(decimal: string, thousands: string): RegExp {
  const grouped = `[1-9]\\d{0,2}(?<mark>[${thousands}'’ \\u00a0\\u202f\\u2009])\\d{3}(?:\\k<mark>\\d{3})*`;
  const indian = thousands === "," ? "|[1-9]\\d?(?:,\\d\\d)+,\\d{3}" : "";
  return new RegExp(`^([-−]?)(\\d*|${grouped}${indian})(?:${decimal}(\\d+))?([eE][+-]?\\d+)?$`);
}

/** Gives `undefined` for a number that needs the other separator. */
export function plainNumber(text: string, separator: DecimalSeparator): string | undefined {
  const match = NUMBERS[separator].exec(text.replace(BOOKED_NEGATIVE, "-$1$2"));
  if (match === null) return /[.,]/.test(text) ? undefined : (PYTHON_NUMBERS.get(text) ?? text);
  const [, sign, whole, , fraction, exponent = ""] = match;
  return `${sign && "-"}${whole.replace(/\D/g, "")}${fraction === undefined ? "" : `.${fraction}`}${exponent}`;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const TIME = "(?:(?:,? +|T)(?<time>\\d\\d?:.*))?$";
const DATES = [
  "(?<year>\\d{4})(?<mark>[-/.])(?<month>\\d\\d?)\\k<mark>(?<day>\\d\\d?)",
  "(?<a>\\d\\d?)(?<mark>[-/.])(?<b>\\d\\d?)\\k<mark>(?<c>\\d{4})",
  // With other marks, three short numbers are more often a version or a code.
  "(?<a>\\d\\d?)/(?<b>\\d\\d?)/(?<c>\\d\\d)",
  "(?<a>\\d\\d)\\.(?<b>\\d\\d)\\.(?<c>\\d\\d)",
  "(?<day>\\d\\d?)\\.?[- ](?<name>[A-Za-z]{3,9})\\.?,?[- ](?<year>\\d{4}|\\d\\d)",
  "(?<name>[A-Za-z]{3,9})\\.? (?<day>\\d\\d?),? (?<year>\\d{4})",
].map((date) => new RegExp(`^${date}${TIME}`));

type DateParts = Partial<Record<"year" | "month" | "day" | "name" | "a" | "b" | "c" | "time", string>>;

function partsOf(text: string): DateParts | undefined {
  if (!/^\w+\W+\w+\W+\d/.test(text)) return undefined;
  for (const pattern of DATES) {
    const match = pattern.exec(text);
    if (match !== null) return match.groups;
  }
  return undefined;
}

/** A date, a time or both. Without an `order`, only dates that can be read in one way are rewritten. */
export function plainMoment(text: string, order: DateOrder | undefined): string {
  const parts = partsOf(text);
  if (parts === undefined) return plainTime(text);
  const [year, month, day] = ordered(parts, order);
  if (year === undefined || month === undefined || day === undefined) return text;
  // As in POSIX, a year of two digits lies from 1969 to 2068.
  const century = year.length > 2 ? "" : Number(year) < 69 ? "20" : "19";
  const date = `${century}${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  return parts.time === undefined ? date : `${date} ${plainTime(parts.time)}`;
}

export function hasShortYear(text: string): boolean {
  const parts = partsOf(text);
  return (parts?.year ?? parts?.c)?.length === 2;
}

function ordered({ year, month, day, name, a, b, c }: DateParts, order: DateOrder | undefined): (string | undefined)[] {
  if (name !== undefined) return [year, String(MONTHS.findIndex((own) => own.startsWith(name.toLowerCase())) + 1), day];
  if (a === undefined) return [year, month, day];
  if (order === "YMD") return a.length === 2 && c?.length === 2 ? [a, b, c] : [];
  return order === "DMY" ? [c, b, a] : order === "MDY" ? [c, a, b] : [];
}

const TWELVE_HOURS = /^(0?[1-9]|1[0-2])(:\d\d)(:\d\d(?:\.\d+)?)?\s?([AP])M$/i;

function plainTime(text: string): string {
  const match = TWELVE_HOURS.exec(text);
  if (match === null) return /^\d:\d\d:\d\d/.test(text) ? `0${text}` : text;
  const [, hour, minute, second = ":00", half] = match;
  return String((Number(hour) % 12) + (half.toUpperCase() === "P" ? 12 : 0)).padStart(2, "0") + minute + second;
}
