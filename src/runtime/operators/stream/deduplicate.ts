import type { Batch } from "../../../data/batch.js";
import type { Deduplicate, Stateful } from "../../../planner/stream-operators.js";
import { RowPerKeyOperator } from "./row-per-key-operator.js";
import { timesOf } from "./stream-input.js";
import { VersionBuilder } from "./version-builder.js";

/** Gives every change, even within a batch, since a temporal join may be reading them as versions. */
export class Deduplication extends RowPerKeyOperator<Stateful & Deduplicate> {
  private readonly times = this.keys.number(NaN);
  /** Under a TTL a row is given even if it is the same as before, which keeps later operators' state alive too. */
  private readonly versions = new VersionBuilder(this.input, this.given, this.spec.ttlMs === 0);

  process(batch: Batch): Batch[] {
    const { keep, time } = this.spec;
    const entryOf = this.entriesOf(batch);
    const times = timesOf(this.input, time, batch, this.context);
    for (let row = 0; row < batch.length; row++) {
      const key = entryOf(row);
      const kept = this.times.get(key);
      const isEarlier = time.domain === "event" && times[row] < kept;
      if (!Number.isNaN(kept) && isEarlier !== (keep === "first")) continue;
      this.times.set(key, times[row]);
      this.keepAlive(key);
      if (keep === "last" || time.domain === "event") this.versions.replace(key, batch, row);
      else this.output.encoded(this.given.codec.encode(batch.columns, row)).endRow();
    }
    return [...this.versions.finish(batch), ...this.output.take()];
  }
}
