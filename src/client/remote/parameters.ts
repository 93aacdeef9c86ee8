import type { Exact } from "../../data/exact.js";
import type { Literal } from "../../expr/expr.js";
import { valueOf } from "../../expr/literal.js";
import type { Parameter } from "../js-values.js";

/** A parameter as JSON. What JSON has no form for is an object with one key. */
export type JsonParameter =
  | null
  | boolean
  | number
  | string
  | { readonly bigint: string }
  | { readonly double: string }
  | { readonly epochMs: number }
  | { readonly base64: string };

/** Takes what `parameterLiterals` gives. */
export function encodeParameter(literal: Literal): JsonParameter {
  const { json, type } = literal;
  switch (type.kind) {
    case "BIGINT":
    case "DECIMAL":
      return { bigint: (valueOf(literal) as Exact).toString() };
    case "DOUBLE":
      return typeof json === "string" ? { double: json } : (json as number);
    case "TIMESTAMP_LTZ":
      return { epochMs: Number(valueOf(literal)) };
    case "VARBINARY":
      return { base64: json as string };
    default:
      return json as JsonParameter;
  }
}

export function decodeParameter(json: JsonParameter): Parameter {
  if (typeof json !== "object" || json === null) return json;
  if ("bigint" in json) return BigInt(json.bigint);
  if ("double" in json) return Number(json.double);
  return "epochMs" in json ? new Date(json.epochMs) : Buffer.from(json.base64, "base64");
}
