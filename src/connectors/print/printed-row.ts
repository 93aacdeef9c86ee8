import type { Exact } from "../../data/exact.js";
import { INSERT, ROW_KIND_NAMES } from "../../data/row-kind.js";
import { formatValue } from "../../data/text/format.js";
import { formatTime, formatTimestamp } from "../../data/text/temporal.js";
import { itemTypeOf, type RowType, type SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";

/** A row as Flink's `Row.toString` gives it, which spells values as Java does. */
export function printedRow(row: readonly Value[], types: readonly SqlType[], kind: number = INSERT): string {
  return `${ROW_KIND_NAMES[kind]}[${row.map((value, index) => printed(value, types[index])).join(", ")}]`;
}

function printed(value: Value, type: SqlType): string {
  if (value === null) return "null";
  switch (type.kind) {
    case "BOOLEAN":
      return value ? "true" : "false";
    case "BINARY":
    case "VARBINARY":
      return `[${Int8Array.from(value as Uint8Array).join(", ")}]`;
    case "TIME":
      return withoutZeroSeconds(shortFraction(formatTime(value as number, 3)));
    case "TIMESTAMP":
      return withoutZeroSeconds(shortFraction(formatTimestamp(value as Exact, type))).replace(" ", "T");
    case "TIMESTAMP_LTZ":
      return `${shortFraction(formatTimestamp(value as Exact, type)).replace(" ", "T")}Z`;
    case "ARRAY":
      return `[${(value as Value[]).map((item) => printed(item, type.element)).join(", ")}]`;
    case "MAP":
    case "MULTISET": {
      const [key, item] = (itemTypeOf(type) as RowType).fields.map((field) => field.type);
      return `{${(value as Value[][]).map((entry) => `${printed(entry[0], key)}=${printed(entry[1], item)}`).join(", ")}}`;
    }
    case "ROW":
      return printedRow(
        value as Value[],
        type.fields.map((field) => field.type),
      );
    default:
      return formatValue(value, type, "UTC");
  }
}

/** Java prints the fraction of a second in groups of three digits, as few as it needs. */
function shortFraction(text: string): string {
  const [clock, fraction = ""] = text.split(".");
  const digits = fraction.padEnd(9, "0").replace(/(000)+$/, "");
  return digits === "" ? clock : `${clock}.${digits}`;
}

function withoutZeroSeconds(text: string): string {
  return text.replace(/:00$/, "");
}
