import { DataError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { quoteName } from "../../data/types.js";
import { constantColumn } from "../columns/constant.js";
import { countNulls } from "../columns/summary.js";
import type { ConnectorTable } from "../connector.js";
import type { FieldRequest, Warnings } from "../formats/format.js";
import { fileTableOf } from "./file-table.js";
import { type FileSplit, joinSplits, type ListedRange } from "./splits.js";

/** Positions count among the table's columns. */
export interface ScanSpec extends FieldRequest {
  readonly table: ConnectorTable;
}

export async function* readSplits(
  spec: ScanSpec,
  splits: readonly FileSplit[],
  context: Warnings,
): AsyncGenerator<Batch> {
  const read = await rangeReader(spec, context);
  for (const range of joinSplits(splits)) yield* read(range);
}

export type TableReader = (range: ListedRange) => AsyncGenerator<Batch>;

/** Gives the table's columns: the format's fields, with partition values and metadata among them. */
export async function rangeReader(spec: ScanSpec, context: Warnings): Promise<TableReader> {
  const { table, columns, filters } = spec;
  const { format, schema, origins } = await fileTableOf(table);
  const fields = columns.flatMap(({ index, output }) => {
    const origin = origins[index];
    return origin.kind === "field" ? [{ index: origin.index, output }] : [];
  });
  const read = format.reader(schema, { columns: fields, filters }, context);
  return async function* (range) {
    for await (const batch of read(range)) {
      let next = 0;
      const completed = columns.map(({ index }) => {
        const [origin, { name, type, nullable }] = [origins[index], table.columns[index]];
        const column =
          origin.kind === "field"
            ? batch.columns[next++]
            : constantColumn(type, origin.valueOf(range.file), batch.length);
        if (nullable || countNulls(column.validity, batch.length) === 0) return column;
        throw new DataError(`${range.file.path} has a row without a value for ${quoteName(name)}, which is NOT NULL.`);
      });
      if (format.changelog) completed.push(batch.columns[next]);
      yield { length: batch.length, columns: completed };
    }
  };
}
