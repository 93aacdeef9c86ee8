import { SqlError } from "../../../common/errors.js";
import type { Batch } from "../../../data/batch.js";
import { INSERT, isRetraction } from "../../../data/row-kind.js";
import { type Field, TINYINT } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { Settings } from "../../../options/option.js";
import { constantColumn } from "../../columns/constant.js";
import type { FileFormat } from "../format.js";
import { objectWriter } from "../json/json-encoder.js";
import { format as json } from "../json/json-format.js";
import { lineEncoder } from "../text/line-encoder.js";
import { estimateText, readText } from "../text/read-text.js";
import { DebeziumDecoder } from "./debezium-decoder.js";
import { DEBEZIUM_OPTIONS, refuseWrapping, rowOptionsOf } from "./debezium-options.js";

/** A change on each line. */
export const format: FileFormat = {
  options: DEBEZIUM_OPTIONS,
  changelog: true,
  check: (schema) => json.check({ ...schema, options: rowOptionsOf(schema.options) }),
  infer: () => Promise.reject(new SqlError("Declare a table of debezium-json files with CREATE TABLE.")),
  estimate: (files, schema) => estimateText(format, files, schema),
  reader(schema, request, context) {
    const decoder = new DebeziumDecoder(schema, request, [], context);
    return (range) => readText(range, decoder);
  },
  encoder({ fields, options }) {
    const lines = lineEncoder(withRowKind(fields), changeWriter(fields, options));
    const complete = ({ length, columns }: Batch): Batch => ({
      length,
      columns: columns.length > fields.length ? columns : [...columns, constantColumn(TINYINT, INSERT, length)],
    });
    return { ...lines, encode: (batch) => lines.encode(complete(batch)) };
  },
};

export function withRowKind(fields: readonly Field[]): Field[] {
  return [...fields, { name: "kind", type: TINYINT }];
}

/** Takes rows that end with their kind. As in Flink, an update is written as a deletion and a creation. */
export function changeWriter(fields: readonly Field[], options: Settings): (row: Value[]) => string {
  refuseWrapping(options);
  const write = objectWriter(fields, rowOptionsOf(options));
  return (row) => {
    const image = write(row.slice(0, -1));
    return isRetraction(row.at(-1) as number)
      ? `{"before":${image},"after":null,"op":"d"}`
      : `{"before":null,"after":${image},"op":"c"}`;
  };
}
