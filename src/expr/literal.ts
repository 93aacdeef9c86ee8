import type { Json } from "../common/json.js";
import { BOOLEAN, itemTypeOf, type RowType, type SqlType, storageOf } from "../data/types.js";
import type { Value } from "../data/value.js";
import type { Expr, Literal } from "./expr.js";

export function literal(type: SqlType, value: Value): Literal {
  return { kind: "literal", json: toJson(value, type), type };
}

export const TRUE: Literal = literal(BOOLEAN, true);
export const FALSE: Literal = literal(BOOLEAN, false);

export function valueOf({ json, type }: Literal): Value {
  return fromJson(json, type);
}

/** The value of a literal, and `undefined` for any other expression. */
export function constantOf(expr: Expr): Value | undefined {
  return expr.kind === "literal" ? valueOf(expr) : undefined;
}

/** What JSON cannot carry (big integers, NaN, infinities, a floating -0, bytes) becomes text. */
function toJson(value: Value, type: SqlType): Json {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") {
    if (Object.is(value, -0)) return storageOf(type) === "floating" ? "-0" : 0;
    return Number.isFinite(value) ? value : String(value);
  }
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (typeof value !== "object" || value === null) return value;
  return value.map((item, index) => toJson(item, partType(type, index)));
}

function fromJson(json: Json, type: SqlType): Value {
  if (Array.isArray(json)) return json.map((item: Json, index) => fromJson(item, partType(type, index)));
  if (typeof json !== "string") return json as Value;
  switch (storageOf(type)) {
    case "exact":
      return BigInt(json);
    case "floating":
      return Number(json);
    case "binary":
      return new Uint8Array(Buffer.from(json, "base64"));
    default:
      return json;
  }
}

function partType(type: SqlType, index: number): SqlType {
  return storageOf(type) === "list" ? itemTypeOf(type) : (type as RowType).fields[index].type;
}
