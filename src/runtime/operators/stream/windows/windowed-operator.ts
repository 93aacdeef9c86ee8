import type { Batch } from "../../../../data/batch.js";
import type { Stateful } from "../../../../planner/stream-operators.js";
import { NONE } from "../../../state/part.js";
import type { Timers } from "../../../state/timers.js";
import { KeyedOperator } from "../keyed-operator.js";
import type { WindowClock } from "../window-clock.js";

/** An operator that gives its rows as windows close. Each of its timers is set to the end of a window. */
export abstract class WindowedOperator<Spec extends Stateful> extends KeyedOperator<Spec> {
  protected readonly input = this.spec.inputs[0];
  protected abstract readonly clock: WindowClock;
  protected abstract readonly timers: Timers;

  onWatermark(): Iterable<Batch> {
    return this.closeUpTo(this.clock.closedUpTo());
  }

  onClock(): Iterable<Batch> {
    return this.onWatermark();
  }

  /** Writes some output. If there is more to come, it sets the timer again. */
  protected abstract close(entry: number, end: number): void;

  protected *closeUpTo(closed: number): Iterable<Batch> {
    const { timers, output } = this;
    for (let entry = timers.takeDue(closed); entry !== NONE; entry = timers.takeDue(closed)) {
      this.close(entry, timers.get(entry));
      if (output.full) yield* output.take();
    }
    yield* output.take();
  }
}
