import type { Batch } from "../../../data/batch.js";
import { isRetraction } from "../../../data/row-kind.js";
import { typesOf } from "../../../data/types.js";
import type { MaterialiseUpserts, Stateful } from "../../../planner/stream-operators.js";
import type { Encoded } from "../../state/bytes.js";
import { ItemMap } from "../../state/lists.js";
import { NONE } from "../../state/part.js";
import { RowPerKeyOperator } from "./row-per-key-operator.js";
import { rowKindsOf } from "./stream-input.js";

/** Keeps each key's rows that have not been retracted, and gives the latest of them after each batch. */
export class UpsertMaterialisation extends RowPerKeyOperator<Stateful & MaterialiseUpserts> {
  private readonly rows = new ItemMap(this.keys, typesOf(this.input.columns));
  private readonly copies = this.rows.number();

  *process(batch: Batch): Iterable<Batch> {
    const { rows } = this;
    const entryOf = this.entriesOf(batch);
    const kinds = rowKindsOf(this.input, batch);
    const changed = new Set<number>();
    for (let row = 0; row < batch.length; row++) {
      const key = entryOf(row);
      changed.add(key);
      this.apply(key, rows.codec.encode(batch.columns, row), isRetraction(kinds[row]));
    }
    for (const key of changed) {
      if (rows.count(key) === 0) this.delete(key);
      else this.replace(key, rows.key(rows.last(key)), false);
    }
    yield* this.output.take();
  }

  private apply(key: number, row: Encoded, retracts: boolean): void {
    const { rows, copies } = this;
    const item = rows.find(key, row);
    if (retracts) {
      if (item !== NONE && copies.add(item, -1) === 0) rows.remove(item);
      return;
    }
    // A further copy makes its row the latest again.
    const count = item === NONE ? 1 : copies.get(item) + 1;
    if (item !== NONE) rows.remove(item);
    copies.set(rows.add(key, row), count);
  }
}
