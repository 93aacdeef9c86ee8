import type { Batch, Column } from "../../data/batch.js";
import { gatherBatch } from "../../data/gather.js";
import { readValue } from "../../data/read.js";
import type { Value } from "../../data/value.js";
import type { ConnectorTable } from "../connector.js";
import { NULL_PARTITION } from "./file-options.js";
import type { FileTable } from "./file-table.js";
import { folderNamer } from "./partitions.js";

/** Gives what the files of each partition hold of a batch, under the partition's directory. Row kinds stay last. */
export type Partitioner = (batch: Batch) => Iterable<readonly [partition: string, rows: Batch]>;

export function partitioner(table: ConnectorTable, { origins }: FileTable): Partitioner {
  const keys = table.partitionKeys.map((key) => {
    const index = table.columns.findIndex(({ name }) => name === key);
    return { index, folderOf: folderNamer(table.columns[index], NULL_PARTITION.read(table.options)) };
  });

  function rowsByPartition({ length, columns }: Batch): Map<string, number[]> {
    const groups = new Map<string, number[]>();
    const folders = keys.map(() => new Map<Value, string>());
    const changes = changesIn(
      keys.map(({ index }) => columns[index]),
      length,
    );
    let group: number[] = [];
    for (let row = 0; row < length; row++) {
      if (changes[row] === 0) {
        group.push(row);
        continue;
      }
      let partition = "";
      keys.forEach(({ index, folderOf }, key) => {
        const value = readValue(columns[index], table.columns[index].type, row);
        if (!folders[key].has(value)) folders[key].set(value, folderOf(value));
        partition += (key === 0 ? "" : "/") + folders[key].get(value)!;
      });
      groups.set(partition, (group = groups.get(partition) ?? []));
      group.push(row);
    }
    return groups;
  }

  return function* (batch): Generator<[string, Batch], void, void> {
    if (batch.length === 0) return;
    const columns = batch.columns.filter((_, index) => index >= origins.length || origins[index].kind === "field");
    const fields = { length: batch.length, columns };
    if (keys.length === 0) return yield ["", fields];
    for (const [partition, rows] of rowsByPartition(batch)) {
      yield [partition, rows.length === batch.length ? fields : gatherBatch(fields, new Int32Array(rows))];
    }
  };
}

/** 0 for each row that is sure to have the values of the row before. */
function changesIn(columns: readonly Column[], length: number): Uint8Array {
  const changes = new Uint8Array(length).fill(1, 0, 1);
  for (const column of columns) {
    const values =
      column.encoding === "dictionary" ? column.codes : column.encoding === "number" ? column.values : null;
    if (values === null || column.validity !== null) return changes.fill(1);
    for (let row = 1; row < length; row++) if (!Object.is(values[row], values[row - 1])) changes[row] = 1;
  }
  return changes;
}
