import { DataError } from "../../common/errors.js";
import { rescale } from "../../data/decimal.js";
import {
  add,
  divideRounding,
  divideTruncating,
  type Exact,
  multiply,
  powerOfTen,
  remainder,
  subtract,
  wrap,
} from "../../data/exact.js";
import {
  bitsOf,
  decimal,
  type DecimalType,
  isFloating,
  isInteger,
  MAX_PRECISION,
  scaleOf,
  type SqlType,
} from "../../data/types.js";
import { asDecimal, commonType } from "../coercion.js";
import { type Form, form, overloaded, prepared } from "../define.js";
import type { Implementation, ScalarFunction, TypedCall } from "../definition.js";
import { interval, number } from "../parameters.js";
import { allAlike, likeFirst } from "../typing.js";
import { orNullPast } from "./conversions.js";
import { timeDifferences, timeProducts, timeQuotients, timeSums } from "./time-arithmetic.js";

type ExactOperation = (a: Exact, b: Exact) => Exact;

interface Operator {
  readonly floating: (a: number, b: number) => number;
  readonly integer: ExactOperation;
  /** Goes from unscaled operands to the unscaled result. */
  readonly decimal: (leftScale: number, rightScale: number, scale: number) => ExactOperation;
  readonly decimalType: (left: DecimalType, right: DecimalType) => DecimalType;
  /** A type for exact operands that overrides the usual rules. */
  readonly specialType?: (left: SqlType, right: SqlType) => SqlType | undefined;
}

const MIN_REDUCED_SCALE = 6;

/** Past 38 digits the fraction gives way, but not below six digits. */
function capped(whole: number, scale: number): DecimalType {
  if (whole + scale <= MAX_PRECISION) return decimal(whole + scale, scale);
  return decimal(MAX_PRECISION, Math.max(MAX_PRECISION - whole, Math.min(scale, MIN_REDUCED_SCALE)));
}

const wholeDigits = ({ precision, scale }: DecimalType): number => precision - scale;

function aligned(operation: ExactOperation): Operator["decimal"] {
  return (leftScale, rightScale, scale) => {
    const shared = Math.max(leftScale, rightScale);
    return (a, b) => rescale(operation(rescale(a, leftScale, shared), rescale(b, rightScale, shared)), shared, scale);
  };
}

function nonZero(divisor: Exact): Exact {
  if (divisor === 0) throw new DataError("Division by zero.");
  return divisor;
}

const addition: Operator = {
  floating: (a, b) => a + b,
  integer: add,
  decimal: aligned(add),
  decimalType: (a, b) => capped(Math.max(wholeDigits(a), wholeDigits(b)) + 1, Math.max(a.scale, b.scale)),
};

const subtraction: Operator = { ...addition, floating: (a, b) => a - b, integer: subtract, decimal: aligned(subtract) };

const multiplication: Operator = {
  floating: (a, b) => a * b,
  integer: multiply,
  decimal: (leftScale, rightScale, scale) => (a, b) => rescale(multiply(a, b), leftScale + rightScale, scale),
  decimalType: (a, b) => capped(wholeDigits(a) + wholeDigits(b) + 1, a.scale + b.scale),
};

const division: Operator = {
  floating: (a, b) => a / b,
  integer: (a, b) => divideTruncating(a, nonZero(b)),
  decimal(leftScale, rightScale, scale) {
    const shift = scale + rightScale - leftScale;
    const [up, down] = [powerOfTen(Math.max(shift, 0)), powerOfTen(Math.max(-shift, 0))];
    return (a, b) => divideRounding(multiply(a, up), multiply(nonZero(b), down));
  },
  decimalType: (a, b) => capped(wholeDigits(a) + b.scale, Math.max(MIN_REDUCED_SCALE, a.scale + b.precision + 1)),
};

const modulo: Operator = {
  floating: (a, b) => a % b,
  integer: (a, b) => remainder(a, nonZero(b)),
  decimal: aligned((a, b) => remainder(a, nonZero(b))),
  decimalType: (a, b) => capped(Math.min(wholeDigits(a), wholeDigits(b)), Math.max(a.scale, b.scale)),
  specialType: (left, right) => (scaleOf(left) === 0 && scaleOf(right) === 0 ? right : undefined),
};

function implement(operator: Operator, { args: [left, right], result }: TypedCall): Implementation {
  const { floating, integer } = operator;
  if (result.kind === "DOUBLE") return floating;
  if (result.kind === "FLOAT") return (a: number, b: number) => Math.fround(floating(a, b));
  if (result.kind === "DECIMAL") {
    const operation = operator.decimal(scaleOf(left.type), scaleOf(right.type), result.scale);
    return (a: Exact, b: Exact) => orNullPast(result.precision, operation(a, b));
  }
  const bits = bitsOf(result);
  return (a: Exact, b: Exact) => wrap(integer(a, b), bits);
}

function numeric(operator: Operator): Form {
  return form(
    [number, number],
    (types) => {
      const [left, right] = types;
      if (types.some(isFloating)) return allAlike(types);
      const special = operator.specialType?.(left, right);
      if (special) return special;
      return types.every(isInteger) ? commonType(types) : operator.decimalType(asDecimal(left), asDecimal(right));
    },
    prepared((call) => implement(operator, call)),
  );
}

/** The lowest integer of each type is its own negation. */
export function negation({ result }: TypedCall): (value: Exact) => Exact {
  if (isFloating(result)) return (value) => -value;
  const bits = bitsOf(result);
  return isInteger(result) ? (value) => wrap(subtract(0, value), bits) : (value) => subtract(0, value);
}

export const arithmetic: readonly ScalarFunction[] = [
  overloaded("+", [numeric(addition), ...timeSums], {
    usage: "two numbers, or a datetime or interval and an interval",
  }),
  overloaded("-", [numeric(subtraction), ...timeDifferences], {
    usage: "two numbers, two datetimes, or a datetime or interval and an interval",
  }),
  overloaded("*", [numeric(multiplication), ...timeProducts], { usage: "two numbers, or an interval and a number" }),
  overloaded("/", [numeric(division), ...timeQuotients], { usage: "two numbers, or an interval and a number" }),
  overloaded("%", [numeric(modulo)], { aliases: ["MOD"], usage: "two numbers" }),
  overloaded(
    "NEGATE",
    [number, interval].map((operand) => form([operand], likeFirst, prepared(negation))),
    { usage: "a number or an interval" },
  ),
];
