import { digitsOf, rescale } from "../../data/decimal.js";
import { absolute, type Exact } from "../../data/exact.js";
import { formatValue } from "../../data/text/format.js";
import { formatDecimal } from "../../data/text/numbers.js";
import { padded } from "../../data/text/temporal.js";
import { bitsOf, isFloating, isInteger, isNumeric, scaleOf, type SqlType, STRING } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { checkLength, sliceCodePoints } from "../characters.js";
import { cuttingText, prepared, scalar } from "../define.js";
import type { FunctionContext, Implementation, ScalarFunction, TypedCall } from "../definition.js";
import { anything, repeated, text } from "../parameters.js";

/** One `%` directive of `java.util.Formatter`. */
interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  /** In lower case. */
  readonly conversion: string;
}

const DIRECTIVE = /%(?:([1-9]\d*)\$)?([-#+ 0,(<]*)([1-9]\d*)?(?:\.(\d+))?(.?)/gs;
const MAX_PRECISION = 1000;

function printf({ args }: TypedCall, { timeZone }: FunctionContext): Implementation {
  return (...values: Value[]) => {
    if (values[0] === null) return null;
    let [next, current, isValid] = [1, 0, true];
    const fill = (_all: string, index = "", flags = "", width = "0", precision = "", letter = ""): string => {
      const conversion = letter.toLowerCase();
      if (conversion === "%" || conversion === "n") return conversion === "n" ? "\n" : "%";
      if (!flags.includes("<")) current = index ? Number(index) : next++;
      const directive = {
        flags,
        width: checkLength(Number(width)),
        precision: precision ? +precision : undefined,
        conversion,
      };
      const exists = current > 0 && current < values.length;
      const printed = exists ? convert(directive, values[current], args[current].type, timeZone) : undefined;
      if (printed === undefined) isValid = false;
      const cased = letter === conversion ? (printed ?? "") : (printed ?? "").toUpperCase();
      return flags.includes("-") ? cased.padEnd(directive.width) : cased.padStart(directive.width);
    };
    const result = (values[0] as string).replace(DIRECTIVE, fill);
    return isValid ? result : null;
  };
}

/** Gives `undefined` if the value does not suit the directive. */
function convert(directive: Directive, value: Value, type: SqlType, timeZone: string): string | undefined {
  const { conversion, precision } = directive;
  if (!/^[bscdoxfeg]$/.test(conversion)) return undefined;
  if (conversion === "b") return String(value !== null && value !== false);
  if (value === null || conversion === "s") {
    const printed = value === null || typeof value === "boolean" ? String(value) : formatValue(value, type, timeZone);
    return precision === undefined ? printed : sliceCodePoints(printed, 0, precision);
  }
  if ("feg".includes(conversion)) {
    const suits = isNumeric(type) && !isInteger(type) && (precision ?? 0) <= MAX_PRECISION;
    return suits ? fractional(directive, value as Exact, type) : undefined;
  }
  return isInteger(type) ? integral(directive, value as Exact, type) : undefined;
}

function integral(directive: Directive, value: Exact, type: SqlType): string | undefined {
  const { conversion, flags, width } = directive;
  if (conversion === "d") return signed(directive, value < 0, String(absolute(value)));
  if (conversion === "c") return value >= 0 && value <= 0x10ffff ? String.fromCodePoint(Number(value)) : undefined;
  const prefix = flags.includes("#") ? (conversion === "x" ? "0x" : "0") : "";
  const digits = BigInt.asUintN(bitsOf(type), BigInt(value)).toString(conversion === "x" ? 16 : 8);
  return prefix + digits.padStart(flags.includes("0") ? width - prefix.length : 0, "0");
}

function fractional(directive: Directive, value: Exact, type: SqlType): string {
  if (isFloating(type) && !Number.isFinite(value)) return String(value);
  const { conversion, precision = 6 } = directive;
  const { unscaled, scale } = isFloating(type)
    ? digitsOf(Math.abs(value as number))
    : { unscaled: absolute(value), scale: scaleOf(type) };
  const fixed = (shift: number, places: number): string =>
    formatDecimal(rescale(unscaled, scale + shift, places), places);
  const places = conversion === "g" ? Math.max(precision - 1, 0) : precision;
  const leading = unscaled === 0 ? 0 : String(unscaled).length - 1 - scale;
  const exponent = fixed(leading, places).startsWith("10") ? leading + 1 : leading;
  const isNegative = value < 0 || Object.is(value, -0);
  if (conversion === "f") return signed(directive, isNegative, fixed(0, places));
  if (conversion === "g" && exponent >= -4 && exponent <= places) {
    return signed(directive, isNegative, fixed(0, places - exponent));
  }
  return signed(directive, isNegative, `${fixed(exponent, places)}e${exponent < 0 ? "" : "+"}${padded(exponent, 2)}`);
}

function signed({ flags, width }: Directive, isNegative: boolean, digits: string): string {
  const grouped = flags.includes(",")
    ? digits.replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","))
    : digits;
  const positive = ["+", " "].find((flag) => flags.includes(flag)) ?? "";
  const [before, after] = !isNegative ? [positive, ""] : flags.includes("(") ? ["(", ")"] : ["-", ""];
  return before + grouped.padStart(flags.includes("0") ? width - before.length - after.length : 0, "0") + after;
}

export const formatting: readonly ScalarFunction[] = cuttingText([
  scalar("PRINTF", [text, repeated(anything)], STRING, prepared(printf), { acceptsNulls: true }),
]);
