import { digitsOf, rescale, toDouble } from "../../data/decimal.js";
import {
  divideFlooring,
  divideRounding,
  divideTruncating,
  type Exact,
  multiply,
  powerOfTen,
  subtract,
  wrap,
} from "../../data/exact.js";
import { shortestFloat } from "../../data/text/numbers.js";
import { bitsOf, decimal, DOUBLE, isFloating, MAX_PRECISION, scaleOf, type SqlType } from "../../data/types.js";
import { form, overloaded, prepared, scalar } from "../define.js";
import type { Argument, Implementation, ScalarFunction, TypedCall } from "../definition.js";
import { count, double, interval, number, optional } from "../parameters.js";
import { likeFirst } from "../typing.js";
import { negation } from "./arithmetic.js";
import { orNullPast } from "./conversions.js";
import { power } from "./power.js";

type Division = (a: Exact, b: Exact) => Exact;

function absolute(call: TypedCall): Implementation {
  if (isFloating(call.result)) return Math.abs;
  const negate = negation(call);
  return (value: Exact) => (value < 0 ? negate(value) : value);
}

function sign({ result }: TypedCall): Implementation {
  if (isFloating(result)) return Math.sign;
  return (value: Exact) => {
    const unit = rescale(Math.sign(Number(value)), 0, scaleOf(result));
    return result.kind === "DECIMAL" ? orNullPast(result.precision, unit) : unit;
  };
}

function toWhole(name: string, floating: Math["floor"], divide: Division, aliases?: string[]): ScalarFunction {
  const body = prepared(({ args: [{ type }] }) => {
    const unit = powerOfTen(scaleOf(type));
    return isFloating(type) ? floating : (value: Exact) => divide(value, unit);
  });
  const returns = ([type]: readonly SqlType[]): SqlType =>
    type.kind === "DECIMAL" ? decimal(type.precision, 0) : type;
  return scalar(name, [number], returns, body, { aliases, usage: `${name}(number) or ${name}(datetime TO unit)` });
}

function roundedType([type]: readonly SqlType[], args: readonly Argument[]): SqlType {
  const places = args.length > 1 ? args[1].constant : 0;
  if (type.kind !== "DECIMAL" || typeof places !== "number" || places >= type.scale) return type;
  const scale = Math.max(places, 0);
  return decimal(Math.min(MAX_PRECISION, type.precision - type.scale + 1 + scale), scale);
}

/** No number has this many digits, so dropping more changes nothing. */
const MAX_DROPPED_DIGITS = 400;

/** Replaces the last digits with zeros. */
function dropDigits(unscaled: Exact, digits: number, divide: Division): Exact {
  if (digits <= 0) return unscaled;
  const unit = powerOfTen(Math.min(digits, MAX_DROPPED_DIGITS));
  return multiply(divide(unscaled, unit), unit);
}

function toPlaces(name: string, divide: Division): ScalarFunction {
  const ofDouble = (value: number, places: number = 0): number => {
    if (!Number.isFinite(value)) return value;
    const { unscaled, scale } = digitsOf(value);
    return toDouble(dropDigits(unscaled, scale - places, divide), scale);
  };
  const body = prepared(({ args: [{ type }], result }) => {
    if (result.kind === "DOUBLE") return ofDouble;
    if (result.kind === "FLOAT") {
      return (value: number, places?: number) => Math.fround(ofDouble(shortestFloat(value), places));
    }
    const scale = scaleOf(type);
    return (value: Exact, places: number = 0) => {
      const rounded = dropDigits(value, scale - places, divide);
      if (result.kind !== "DECIMAL") return wrap(rounded, bitsOf(result));
      return orNullPast(result.precision, rescale(rounded, scale, result.scale));
    };
  });
  return scalar(name, [number, optional(count)], roundedType, body);
}

const OF_ONE_DOUBLE: Readonly<Record<string, (value: number) => number>> = {
  SQRT: Math.sqrt,
  EXP: Math.exp,
  LN: Math.log,
  LOG10: Math.log10,
  LOG2: (value) => Math.log(value) / Math.LN2,
  SIN: Math.sin,
  COS: Math.cos,
  TAN: Math.tan,
  COT: (value) => 1 / Math.tan(value),
  ASIN: Math.asin,
  ACOS: Math.acos,
  ATAN: Math.atan,
  SINH: Math.sinh,
  COSH: Math.cosh,
  TANH: Math.tanh,
  DEGREES: (value) => value * (180 / Math.PI),
  RADIANS: (value) => value * (Math.PI / 180),
};

export const math: readonly ScalarFunction[] = [
  ...Object.entries(OF_ONE_DOUBLE).map(([name, run]) => scalar(name, [double], DOUBLE, run)),
  scalar("POWER", [double, double], DOUBLE, power),
  scalar("ATAN2", [double, double], DOUBLE, Math.atan2),
  overloaded("LOG", [
    form([double], DOUBLE, Math.log),
    form([double, double], DOUBLE, (base: number, value: number) => Math.log(value) / Math.log(base)),
  ]),
  scalar("PI", [], DOUBLE, () => Math.PI),
  scalar("E", [], DOUBLE, () => Math.E),
  overloaded(
    "ABS",
    [number, interval].map((operand) => form([operand], likeFirst, prepared(absolute))),
  ),
  scalar("SIGN", [number], likeFirst, prepared(sign)),
  toWhole("FLOOR", Math.floor, divideFlooring),
  toWhole("CEIL", Math.ceil, (a, b) => subtract(0, divideFlooring(subtract(0, a), b)), ["CEILING"]),
  toPlaces("ROUND", divideRounding),
  toPlaces("TRUNCATE", divideTruncating),
];
