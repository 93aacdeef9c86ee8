import type { Column } from "../../data/batch.js";
import { columnOf } from "../../data/builders.js";
import { gatherColumn } from "../../data/gather.js";
import type { SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";

export function constantColumn(type: SqlType, value: Value, rows: number): Column {
  const single = columnOf(type, [value]);
  if (single.encoding !== "bytes" || value === null) return gatherColumn(single, new Int32Array(rows));
  return { encoding: "dictionary", validity: null, codes: new Uint8Array(rows), dictionary: single };
}
