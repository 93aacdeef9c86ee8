import { zonelessText } from "../data/to-row-value.js";
import type { SqlType } from "../data/types.js";
import type { Value } from "../data/value.js";

/** A value as text that loses nothing and means the same in any time zone: instants in UTC, and bytes in Base64. */
export function portableText(value: Value, type: SqlType): string {
  return value instanceof Uint8Array ? Buffer.from(value).toString("base64") : zonelessText(value, type);
}
