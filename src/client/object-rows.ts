import { setImmediate } from "node:timers/promises";
import type { ConnectorColumn } from "../connectors/connector.js";
import type { Batch } from "../data/batch.js";
import { batchOf } from "../data/builders.js";
import type { Value } from "../data/value.js";
import { toRow } from "../functions/from-row-value.js";

const MAX_BATCH_ROWS = 1024;

/** Each batch has the rows that the iterable gives without a wait. */
export function batchesOf(objects: AsyncIterable<unknown>, columns: readonly ConnectorColumn[]): AsyncIterable<Batch> {
  const types = columns.map(({ type }) => type);
  return {
    [Symbol.asyncIterator](): AsyncIterator<Batch> {
      const source = objects[Symbol.asyncIterator]();
      let pending: Promise<IteratorResult<unknown>> | undefined;
      let count = 0;
      let isClosed = false;
      return {
        async next() {
          const rows: Value[][] = [];
          let wait: Promise<null> | undefined;
          while (rows.length < MAX_BATCH_ROWS && !isClosed) {
            pending ??= Promise.resolve(source.next());
            const next = await (wait === undefined ? pending : Promise.race([pending, wait]));
            if (next === null || next.done === true) break;
            pending = undefined;
            rows.push(toRow(next.value, columns, ++count));
            wait ??= setImmediate(null);
          }
          return rows.length === 0 ? { done: true, value: undefined } : { value: batchOf(types, rows) };
        },
        async return() {
          isClosed = true;
          await source.return?.();
          return { done: true, value: undefined };
        },
      };
    },
  };
}
