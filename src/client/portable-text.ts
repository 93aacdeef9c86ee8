import type { Exact } from "../data/exact.js";
import { formatValue } from "../data/text/format.js";
import { formatTimestamp } from "../data/text/temporal.js";
import type { SqlType } from "../data/types.js";
import type { Value } from "../data/value.js";

/** A value as text that loses nothing and means the same in any time zone: instants in UTC, and bytes in Base64. */
export function portableText(value: Value, type: SqlType): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value !== null && type.kind === "TIMESTAMP_LTZ") return `${formatTimestamp(value as Exact, type)}Z`;
  return formatValue(value, type, "UTC");
}
