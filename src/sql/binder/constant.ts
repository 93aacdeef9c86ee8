import { SqlError } from "../../common/errors.js";
import { exact } from "../../data/exact.js";
import { type IntervalField, parseInterval } from "../../data/text/intervals.js";
import { parseDate, parseTime, parseTimestamp } from "../../data/text/temporal.js";
import { timeZoneNamed } from "../../data/time/zones.js";
import * as types from "../../data/types.js";
import type { SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import type { Literal } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import type { Constant, IntervalConstant } from "../ast.js";

export function bindConstant(node: Constant, timeZone: string): Literal {
  const { form, text } = node;
  const checked = (type: SqlType, value: Value | undefined, example: string): Literal => {
    if (value !== undefined) return literal(type, value);
    throw new SqlError(`'${text}' is not a valid ${form}. Expected a value like '${example}'.`, node.position);
  };
  const precision = (): number => /\.(\d*)$/.exec(text.trim())?.[1].length ?? 0;
  switch (form) {
    case "null":
      return literal(types.NULL, null);
    case "boolean":
      return literal(types.BOOLEAN, text === "TRUE");
    case "number":
      return bindNumber(node);
    case "string":
      return textLiteral(text);
    case "binary":
      return bindBinary(node);
    case "DATE":
      return checked(types.DATE, parseDate(text.trim()), "2024-02-29");
    case "TIME":
      return checked(types.time(Math.min(precision(), 3)), parseTime(text.trim()), "13:45:00");
    case "TIMESTAMP":
    case "TIMESTAMP_LTZ": {
      const type = { kind: form, precision: precision() };
      const zone = form === "TIMESTAMP" ? undefined : timeZoneNamed(timeZone);
      return checked(type, parseTimestamp(text.trim(), type, zone), "2024-02-29 13:45:00");
    }
  }
}

export function textLiteral(text: string): Literal {
  return literal(types.char([...text].length), text);
}

function bindNumber({ text, position }: Constant): Literal {
  if (/e/i.test(text)) {
    if (!Number.isFinite(Number(text))) throw new SqlError("This number is too large for a DOUBLE.", position);
    return literal(types.DOUBLE, Number(text));
  }
  const [whole, fraction = ""] = text.replace("-", "").split(".");
  // Leading zeros count towards the precision, as in Flink, but do not make a number too long.
  const precision = Math.min(whole.length + fraction.length, types.MAX_PRECISION);
  if (whole.replace(/^0+/, "").length + fraction.length > types.MAX_PRECISION) {
    throw new SqlError(
      `This number has more than ${types.MAX_PRECISION} digits. Add e0 to make it a DOUBLE.`,
      position,
    );
  }
  const unscaled = BigInt(whole + fraction) * (text.startsWith("-") ? -1n : 1n);
  const fits = (bits: number): boolean => fraction === "" && BigInt.asIntN(bits, unscaled) === unscaled;
  const type = fits(32) ? types.INT : fits(64) ? types.BIGINT : types.decimal(precision, fraction.length);
  return literal(type, exact(unscaled));
}

function bindBinary({ text, position }: Constant): Literal {
  if (text.length % 2 !== 0 || /[^\da-f]/i.test(text)) {
    throw new SqlError("A binary literal must have two hexadecimal digits for each byte.", position);
  }
  return literal({ kind: "BINARY", length: text.length / 2 }, new Uint8Array(Buffer.from(text, "hex")));
}

/** Units that standard intervals lack, as multiples of one that they have. */
const DERIVED_UNITS: Readonly<Record<string, readonly [IntervalField, number] | undefined>> = {
  QUARTER: ["MONTH", 3],
  WEEK: ["DAY", 7],
  MILLISECOND: ["MINUTE", 1 / 60_000],
};

export function bindInterval({ text, negated, from, to, position }: IntervalConstant): Literal {
  const [first, factor] = DERIVED_UNITS[from] ?? [from as IntervalField, 1];
  const isKnown = from === to || (DERIVED_UNITS[from] ?? DERIVED_UNITS[to]) === undefined;
  const size = isKnown ? parseInterval(text, first, from === to ? first : (to as IntervalField)) : undefined;
  if (size === undefined) {
    throw new SqlError(`'${text}' is not a valid INTERVAL ${from === to ? from : `${from} TO ${to}`}.`, position);
  }
  const type = first === "YEAR" || first === "MONTH" ? types.INTERVAL_YEAR_MONTH : types.INTERVAL_DAY_TIME;
  return literal(type, Math.round(size * factor) * (negated ? -1 : 1));
}
