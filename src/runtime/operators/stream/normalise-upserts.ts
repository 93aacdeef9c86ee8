import type { Batch } from "../../../data/batch.js";
import { isRetraction } from "../../../data/row-kind.js";
import type { NormaliseUpserts, Stateful } from "../../../planner/stream-operators.js";
import { RowPerKeyOperator } from "./row-per-key-operator.js";
import { rowKindsOf } from "./stream-input.js";

export class UpsertNormalisation extends RowPerKeyOperator<Stateful & NormaliseUpserts> {
  *process(batch: Batch): Iterable<Batch> {
    const entryOf = this.entriesOf(batch);
    const kinds = rowKindsOf(this.input, batch);
    for (let row = 0; row < batch.length; row++) {
      if (isRetraction(kinds[row])) this.delete(entryOf(row));
      else this.replace(entryOf(row), this.given.codec.encode(batch.columns, row), true);
      if (this.output.full) yield* this.output.take();
    }
    yield* this.output.take();
  }
}
