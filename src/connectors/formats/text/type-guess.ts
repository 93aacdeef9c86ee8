import { parseInteger } from "../../../data/text/numbers.js";
import { BIGINT, BOOLEAN, DATE, decimal, DOUBLE, MAX_PRECISION, type SqlType, STRING } from "../../../data/types.js";
import { time, timestamp, timestampLtz } from "../../../data/types.js";
import { fractionDigits, LEADING_ZERO, scalarParser, type ScalarRules, survivesDouble } from "./scalars.js";

const INFERRED_RULES: ScalarRules = { timeSeparators: " T", lossless: true, warn: () => undefined };

type Family = "boolean" | "number" | "date" | "time" | "timestamp" | "instant" | "text";

const NUMBER = /^(?:-?(\d*)(?:\.(\d+))?([eE][+-]?\d+)?|NaN|-?Infinity)$/;
const TEMPORAL_FAMILIES = (
  [
    ["date", /^\d{4}-\d\d-\d\d$/, DATE],
    ["time", /^\d\d:\d\d:\d\d/, time(3)],
    ["timestamp", /^\d{4}-\d\d-\d\d/, timestamp(9)],
    ["instant", /^\d{4}-\d\d-\d\d/, timestampLtz(9)],
  ] as const
).map(([family, shape, type]) => ({ family, shape, parse: scalarParser(type, INFERRED_RULES) }));

/** Finds the narrowest type that holds every value of a sample without loss. */
export class TypeGuess {
  private family: Family | undefined;
  private wholeDigits = 0;
  private fractionDigits = 0;
  private allBigint = true;
  private allDouble = true;
  private anyApproximate = false;
  private anyBareExponent = false;
  /** A number with a point, a sign or a name, which no code has. */
  private anyFloat = false;

  /** In JSON, a number is one however it is spelled. */
  constructor(private readonly mayBeCodes = true) {}

  /** Such as 1E5 and 23E10. A program that prints numbers so gives some of them a point or a signed exponent. */
  get hasExponentCodes(): boolean {
    return this.mayBeCodes && this.family === "number" && this.anyBareExponent && !this.anyFloat;
  }

  get empty(): boolean {
    return this.family === undefined;
  }

  /** Adds text that may spell anything. Returns whether it is more than text. */
  add(untrimmed: string): boolean {
    const text = untrimmed.trim();
    if (text === "") return this.join("text");
    if (/^(true|false)$/i.test(text)) return this.join("boolean");
    return this.addNumber(text) || this.addString(text);
  }

  /** Adds text that is known not to be a number or a boolean. */
  addString(text: string): boolean {
    const match = TEMPORAL_FAMILIES.find(({ shape, parse }) => shape.test(text) && parse(text) !== undefined);
    if (match !== undefined) this.fractionDigits = Math.max(this.fractionDigits, fractionDigits(text));
    return this.join(match?.family ?? "text");
  }

  /** The guess for the values of both. */
  with(other: TypeGuess): TypeGuess {
    const both = new TypeGuess();
    for (const part of [this, other]) {
      if (part.family !== undefined) both.join(part.family);
      both.wholeDigits = Math.max(both.wholeDigits, part.wholeDigits);
      both.fractionDigits = Math.max(both.fractionDigits, part.fractionDigits);
      both.allBigint &&= part.allBigint;
      both.allDouble &&= part.allDouble;
      both.anyApproximate ||= part.anyApproximate;
      both.anyBareExponent ||= part.anyBareExponent;
      both.anyFloat ||= part.anyFloat;
    }
    return both;
  }

  get type(): SqlType {
    const precision = Math.max(3, 3 * Math.ceil(this.fractionDigits / 3));
    switch (this.family) {
      case "boolean":
        return BOOLEAN;
      case "number":
        return this.numberType();
      case "date":
        return DATE;
      case "time":
        return time(this.fractionDigits > 0 ? 3 : 0);
      case "timestamp":
        return timestamp(precision);
      case "instant":
        return timestampLtz(precision);
      default:
        return STRING;
    }
  }

  /** A leading zero or plus sign marks a code, such as a postcode or a telephone number. */
  private addNumber(text: string): boolean {
    const match = NUMBER.exec(text);
    if (match === null || LEADING_ZERO.test(text) || (match[1] === "" && match[2] === undefined)) return false;
    const [, whole, fraction = "", exponent] = match;
    this.anyApproximate ||= whole === undefined || exponent !== undefined;
    if (/^\d+e\d+$/i.test(text)) this.anyBareExponent = true;
    else this.anyFloat ||= !/^\d+$/.test(text);
    this.wholeDigits = Math.max(this.wholeDigits, whole?.length ?? 0);
    this.fractionDigits = Math.max(this.fractionDigits, fraction.length);
    this.allBigint &&= parseInteger(text, BIGINT) !== undefined;
    this.allDouble &&= survivesDouble(text);
    return this.join("number");
  }

  private numberType(): SqlType {
    if (this.hasExponentCodes) return STRING;
    if (this.allBigint) return BIGINT;
    if (this.allDouble) return DOUBLE;
    const fits = !this.anyApproximate && this.wholeDigits + this.fractionDigits <= MAX_PRECISION;
    return fits ? decimal(MAX_PRECISION, this.fractionDigits) : STRING;
  }

  private join(family: Family): boolean {
    const known = this.family ?? family;
    const dated = (known === "date" && family === "timestamp") || (known === "timestamp" && family === "date");
    this.family = known === family ? family : dated ? "timestamp" : "text";
    return family !== "text";
  }
}
