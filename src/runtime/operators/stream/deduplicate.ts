import type { Batch } from "../../../data/batch.js";
import type { Deduplicate, Stateful } from "../../../planner/stream-operators.js";
import { RowPerKeyOperator } from "./row-per-key-operator.js";
import { timesOf } from "./stream-input.js";

/** Gives every change, even within a batch, since a temporal join may be reading them as versions. */
export class Deduplication extends RowPerKeyOperator<Stateful & Deduplicate> {
  private readonly times = this.keys.number(NaN);

  *process(batch: Batch): Iterable<Batch> {
    const { keep, time } = this.spec;
    const entryOf = this.entriesOf(batch);
    const times = timesOf(this.input, time, batch, this.context);
    for (let row = 0; row < batch.length; row++) {
      const key = entryOf(row);
      const kept = this.times.get(key);
      const isEarlier = time.domain === "event" && times[row] < kept;
      if (!Number.isNaN(kept) && isEarlier !== (keep === "first")) continue;
      this.times.set(key, times[row]);
      const encoded = this.given.codec.encode(batch.columns, row);
      if (keep === "first" && time.domain === "processing") {
        this.keepAlive(key);
        this.output.encoded(encoded).endRow();
      } else this.replace(key, encoded, true);
      if (this.output.full) yield* this.output.take();
    }
    yield* this.output.take();
  }
}
