import { SqlError } from "../common/errors.js";
import { exact } from "../data/exact.js";
import {
  BIGINT,
  BOOLEAN,
  BYTES,
  decimal,
  DOUBLE,
  INT,
  MAX_PRECISION,
  NULL,
  STRING,
  timestampLtz,
} from "../data/types.js";
import type { Literal } from "../expr/expr.js";
import { literal } from "../expr/literal.js";

/** The value of a `?`. A number is an INT, a BIGINT or a DOUBLE, and a Date is a TIMESTAMP_LTZ(3). */
export type Parameter = null | boolean | number | bigint | string | Date | Uint8Array;

export function parameterLiterals(parameters: readonly Parameter[]): Literal[] {
  if (!Array.isArray(parameters)) throw new SqlError("The parameters must be an array, with one value for each '?'.");
  return Array.from(parameters, (value: unknown, index) => parameterLiteral(value, `Parameter ${index + 1}`));
}

function parameterLiteral(value: unknown, name: string): Literal {
  if (value === null) return literal(NULL, null);
  if (typeof value === "boolean") return literal(BOOLEAN, value);
  if (typeof value === "string") {
    if (/\p{Surrogate}/u.test(value)) throw new SqlError(`${name} holds half of a surrogate pair, which is not text.`);
    return literal(STRING, value);
  }
  if (typeof value === "number") {
    return literal(!Number.isSafeInteger(value) ? DOUBLE : (value | 0) === value ? INT : BIGINT, value);
  }
  if (typeof value === "bigint") {
    if (BigInt.asIntN(64, value) === value) return literal(BIGINT, exact(value));
    const digits = String(value < 0 ? -value : value).length;
    if (digits > MAX_PRECISION) throw new SqlError(`${name} has more than ${MAX_PRECISION} digits.`);
    return literal(decimal(digits, 0), value);
  }
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw new SqlError(`${name} is an invalid Date.`);
    return literal(timestampLtz(3), value.getTime());
  }
  if (value instanceof Uint8Array) return literal(BYTES, value);
  const found = value === undefined ? "undefined" : `of type ${Array.isArray(value) ? "array" : typeof value}`;
  throw new SqlError(`${name} is ${found}: expected null, a boolean, number, bigint, string, Date or Uint8Array.`);
}
