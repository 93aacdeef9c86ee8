import type { Batch } from "../../data/batch.js";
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
    for (let row = 0; row < length; row++) {
      let partition = "";
      keys.forEach(({ index, folderOf }, key) => {
        const value = readValue(columns[index], table.columns[index].type, row);
        if (!folders[key].has(value)) folders[key].set(value, folderOf(value));
        partition += (key === 0 ? "" : "/") + folders[key].get(value)!;
      });
      if (groups.get(partition)?.push(row) === undefined) groups.set(partition, [row]);
    }
    return groups;
  }

  return function* (batch): Generator<[string, Batch], void, void> {
    if (batch.length === 0) return;
    const columns = batch.columns.filter((_, index) => index >= origins.length || origins[index].kind === "field");
    const fields = { length: batch.length, columns };
    if (keys.length === 0) return yield ["", fields];
    for (const [partition, rows] of rowsByPartition(batch))
      yield [partition, gatherBatch(fields, Int32Array.from(rows))];
  };
}
