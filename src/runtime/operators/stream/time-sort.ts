import type { Batch } from "../../../data/batch.js";
import type { Stateful, TimeSort } from "../../../planner/stream-operators.js";
import { NONE } from "../../state/part.js";
import { OrderingOperator } from "./ordering-operator.js";
import { END_OF_TIME } from "./stream-operator.js";

/** Its input has no keys. As in Flink, a row behind the watermark is kept if it can still be given in order. */
export class TimeSorting extends OrderingOperator<Stateful & TimeSort> {
  private readonly lastGiven = this.keys.number(-Infinity);

  protected lateUpTo(): number {
    const [key] = this.keys.entries();
    return this.keys.size === 0 ? -Infinity : this.lastGiven.get(key);
  }

  protected *fire(key: number, passed: number): Iterable<Batch> {
    for (let item = this.firstDue(key, passed); item !== NONE; item = this.firstDue(key, passed)) {
      this.output.encoded(this.waitingRows.get(item)).endRow();
      this.lastGiven.set(key, this.timeOf(item));
      this.waiting.remove(item);
      if (this.tired()) yield this.pause();
    }
    if (passed === END_OF_TIME) this.keys.remove(key);
    else this.timers.setIfSooner(key, END_OF_TIME);
  }

  /** A row behind the watermark waits for the next one, so that the result does not depend on the clock. */
  override onClock(): Iterable<Batch> {
    return this.spec.time.domain === "event" ? [] : this.onWatermark();
  }
}
