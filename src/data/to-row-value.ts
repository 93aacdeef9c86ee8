/** SQL values as a program sees them: in results, and as the arguments of its functions. */
import type { Exact } from "./exact.js";
import type { RowValue } from "./row.js";
import { formatValue } from "./text/format.js";
import { formatTimestamp } from "./text/temporal.js";
import { INT, type SqlType } from "./types.js";
import type { Value } from "./value.js";

export function toRowValue(value: Value, type: SqlType): RowValue {
  if (value === null) return null;
  switch (type.kind) {
    case "BOOLEAN":
    case "TINYINT":
    case "SMALLINT":
    case "INT":
    case "FLOAT":
    case "DOUBLE":
      return value as boolean | number;
    case "BIGINT":
      return BigInt(value as Exact);
    case "BINARY":
    case "VARBINARY":
      // A copy, as the original may be part of a table.
      return new Uint8Array(value as Uint8Array);
    case "ARRAY":
      return (value as Value[]).map((item) => toRowValue(item, type.element));
    case "MAP":
      return toMap(value as Value[][], type.key, type.value);
    case "MULTISET":
      return toMap(value as Value[][], type.element, INT);
    case "ROW":
      return Object.fromEntries(
        type.fields.map((field, at) => [field.name, toRowValue((value as Value[])[at], field.type)]),
      );
    default:
      return zonelessText(value, type);
  }
}

function toMap(entries: Value[][], keyType: SqlType, valueType: SqlType): Map<RowValue, RowValue> {
  return new Map(entries.map(([key, value]) => [toRowValue(key, keyType), toRowValue(value, valueType)]));
}

/** Text that means the same in any time zone: instants are in UTC. */
export function zonelessText(value: Value, type: SqlType): string {
  if (value !== null && type.kind === "TIMESTAMP_LTZ") return `${formatTimestamp(value as Exact, type)}Z`;
  return formatValue(value, type, "UTC");
}
