import type { Batch } from "../../../data/batch.js";
import { typesOf } from "../../../data/types.js";
import type { Deduplicate, Stateful } from "../../../planner/stream-operators.js";
import { Expiry } from "../../state/expiry.js";
import { columnPicker, timesOf } from "./stream-input.js";
import { TimedOperator } from "./timed-operator.js";

/** Gives each key's earliest row once the watermark has passed it, so that it never has to be taken back. */
export class FirstByEventTime extends TimedOperator<Stateful & Deduplicate> {
  private readonly input = this.spec.inputs[0];
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);
  private readonly keys = this.state.keys(typesOf(this.input.keys));
  protected readonly timers = this.keys.timers();
  private readonly waiting = this.keys.row(typesOf(this.input.columns));
  /** The time of the waiting row, and once that is given, a time that no row can come before. */
  private readonly earliest = this.keys.number(Infinity);
  /** Only for the keys that have had their row. */
  private readonly expiry = new Expiry(this.keys, this.spec.ttlMs);

  process(batch: Batch): Batch[] {
    const { keys, waiting, earliest } = this;
    const keyColumns = this.keyColumnsOf(batch);
    const times = timesOf(this.input, this.spec.time, batch, this.context);
    let late = 0;
    for (let row = 0; row < batch.length; row++) {
      if (times[row] < this.context.watermark) {
        late++;
        continue;
      }
      const key = keys.add(keys.codec.encode(keyColumns, row));
      if (times[row] >= earliest.get(key)) continue;
      earliest.set(key, times[row]);
      waiting.set(key, waiting.codec.encode(batch.columns, row));
      this.timers.set(key, times[row]);
    }
    this.countLate(late);
    return [];
  }

  override onClock(): Iterable<Batch> {
    this.expiry.expire(this.context.nowMs());
    return this.onWatermark();
  }

  protected passed(): number {
    return this.context.watermark;
  }

  protected *fire(key: number): Iterable<Batch> {
    this.output.encoded(this.waiting.get(key)).endRow();
    this.waiting.clear(key);
    this.earliest.set(key, -Infinity);
    this.expiry.touch(key, this.context.nowMs());
    if (this.tired()) yield this.pause();
  }
}
