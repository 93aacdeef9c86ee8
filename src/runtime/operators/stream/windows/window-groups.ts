import type { Batch, Column } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { ColumnRef } from "../../../../expr/expr.js";
import type { StreamInput } from "../../../../planner/stream-operators.js";
import type { BatchKeys } from "../../../state/batch-keys.js";
import type { KeyTable } from "../../../state/key-table.js";
import type { KeyedState } from "../../../state/keyed-state.js";
import type { ChangelogBuilder } from "../changelog-builder.js";
import { columnPicker } from "../stream-input.js";

/** A key table for columns among which the input's keys may be anywhere, though its entries have those first. */
export class WindowGroups {
  readonly table: KeyTable;
  private readonly columnsOf: (batch: Batch) => Column[];
  private readonly stored: readonly ColumnRef[];

  constructor(state: KeyedState, input: StreamInput, columns: readonly ColumnRef[]) {
    this.stored = [...input.keys, ...columns.filter((column) => !input.keys.some(({ id }) => id === column.id))];
    this.table = state.keys(typesOf(this.stored), input.keys.length);
    this.columnsOf = columnPicker(input, this.stored);
  }

  keysOf(batch: Batch): BatchKeys {
    return this.table.ofBatch(this.columnsOf(batch), batch.length);
  }

  /** Gives a function that writes an entry's values of some of the columns. */
  writerOf(columns: readonly ColumnRef[], output: ChangelogBuilder): (entry: number) => void {
    const { table } = this;
    const indexes = columns.map((column) => this.stored.findIndex(({ id }) => id === column.id));
    if (indexes.length === this.stored.length && indexes.every((index, place) => index === place)) {
      return (entry) => output.encoded(table.key(entry));
    }
    return (entry) => {
      const key = table.key(entry);
      for (const index of indexes) output.encoded(table.codec.encodedAt(key, index));
    };
  }
}
