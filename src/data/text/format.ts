import type { Exact } from "../exact.js";
import { claimHeap, HEAP_BYTES_PER_CHARACTER } from "../heap.js";
import { timeZoneNamed } from "../time/zones.js";
import { INT, type SqlType } from "../types.js";
import { decodeUtf8 } from "../utf8.js";
import type { Value } from "../value.js";
import { formatDayTimeInterval, formatYearMonthInterval } from "./intervals.js";
import { formatDecimal, formatDouble, formatFloat } from "./numbers.js";
import { formatDate, formatTime, formatTimestamp } from "./temporal.js";

/** The text that `CAST(value AS STRING)` gives, and `NULL` for NULL. */
export function formatValue(value: Value, type: SqlType, timeZone: string): string {
  if (value === null) return "NULL";
  switch (type.kind) {
    case "NULL":
    case "BOOLEAN":
      return value ? "TRUE" : "FALSE";
    case "TINYINT":
    case "SMALLINT":
    case "INT":
    case "BIGINT":
      return (value as Exact).toString();
    case "DECIMAL":
      return formatDecimal(value as Exact, type.scale);
    case "FLOAT":
      return formatFloat(value as number);
    case "DOUBLE":
      return formatDouble(value as number);
    case "CHAR":
    case "VARCHAR":
      return value as string;
    case "BINARY":
    case "VARBINARY":
      return decodeUtf8(value as Uint8Array, 0, (value as Uint8Array).length);
    case "DATE":
      return formatDate(value as number);
    case "TIME":
      return formatTime(value as number, type.precision);
    case "TIMESTAMP":
      return formatTimestamp(value as Exact, type);
    case "TIMESTAMP_LTZ":
      return formatTimestamp(value as Exact, type, timeZoneNamed(timeZone));
    case "INTERVAL_YEAR_MONTH":
      return formatYearMonthInterval(Number(value));
    case "INTERVAL_DAY_TIME":
      return formatDayTimeInterval(Number(value));
    case "ARRAY":
      return `[${listed((value as Value[]).map((item) => formatValue(item, type.element, timeZone)))}]`;
    case "MAP":
      return formatEntries(value as Value[][], type.key, type.value, timeZone);
    case "MULTISET":
      return formatEntries(value as Value[][], type.element, INT, timeZone);
    case "ROW":
      return `(${listed(type.fields.map((field, at) => formatValue((value as Value[])[at], field.type, timeZone)))})`;
  }
}

function formatEntries(entries: Value[][], keyType: SqlType, valueType: SqlType, timeZone: string): string {
  const texts = entries.map(
    ([key, value]) => `${formatValue(key, keyType, timeZone)}=${formatValue(value, valueType, timeZone)}`,
  );
  return `{${listed(texts)}}`;
}

/** One text may be among them many times, and so far have taken room only once. */
function listed(texts: readonly string[]): string {
  claimHeap(HEAP_BYTES_PER_CHARACTER.copied * texts.reduce((length, text) => length + text.length, 0));
  return texts.join(", ");
}
