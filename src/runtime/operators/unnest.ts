import { type Batch, BATCH_ROWS, type Column, isValid, type ListColumn } from "../../data/batch.js";
import { columnOf } from "../../data/builders.js";
import { gatherBatch, gatherColumn } from "../../data/gather.js";
import { readValue } from "../../data/read.js";
import { INT } from "../../data/types.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { UnnestOperator } from "../../planner/operators.js";
import type { Operator } from "./operator.js";

const NO_ITEM = -1;

/** Reads the collection from its input's last column. Gives the other columns, the item and perhaps its ordinality. */
export function unnest({ item, ordinality, outer }: UnnestOperator): Operator {
  function output(batch: Batch, list: ListColumn, rows: number[], items: number[]): Batch {
    const carried = gatherBatch({ ...batch, columns: batch.columns.slice(0, -1) }, Int32Array.from(rows));
    const columns = [...carried.columns, itemColumn(list, items, item)];
    if (ordinality !== null) {
      const positions = items.map((at, index) => (at === NO_ITEM ? null : at - list.offsets[rows[index]] + 1));
      columns.push(columnOf(INT, positions));
    }
    return { length: rows.length, columns };
  }

  return {
    *process(batch): Iterable<Batch> {
      const list = batch.columns[batch.columns.length - 1] as ListColumn;
      const rows: number[] = [];
      const items: number[] = [];
      for (let row = 0; row < batch.length; row++) {
        const start = list.offsets[row];
        const end = isValid(list.validity, row) ? list.offsets[row + 1] : start;
        for (let at = start; at < end || (outer && at === start); at++) {
          rows.push(row);
          items.push(at < end ? at : NO_ITEM);
          if (rows.length === BATCH_ROWS) yield output(batch, list, rows.splice(0), items.splice(0));
        }
      }
      yield output(batch, list, rows, items);
    },
    finish: () => [],
  };
}

function itemColumn(list: ListColumn, items: readonly number[], { type }: ColumnRef): Column {
  if (!items.includes(NO_ITEM)) return gatherColumn(list.items, Int32Array.from(items));
  const values = items.map((at) => (at === NO_ITEM ? null : readValue(list.items, type, at)));
  return columnOf(type, values);
}
