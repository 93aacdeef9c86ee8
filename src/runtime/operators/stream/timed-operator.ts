import type { Batch } from "../../../data/batch.js";
import type { Stateful, TimeAttribute } from "../../../planner/stream-operators.js";
import { NONE } from "../../state/part.js";
import type { Timers } from "../../state/timers.js";
import { PacedOperator } from "./paced-operator.js";
import { END_OF_TIME, type StreamOperatorContext } from "./stream-operator.js";

/** An operator whose timers give rows, perhaps many for one timer. */
export abstract class TimedOperator<Spec extends Stateful> extends PacedOperator<Spec> {
  protected abstract readonly timers: Timers;

  *onWatermark(): Iterable<Batch> {
    const { timers } = this;
    const passed = this.passed();
    for (let entry = timers.takeDue(passed); entry !== NONE; entry = timers.takeDue(passed)) {
      yield* this.fire(entry, passed);
    }
    yield* this.output.take();
  }

  onClock(): Iterable<Batch> {
    return this.onWatermark();
  }

  /** Timers for this time or before are due. */
  protected abstract passed(): number;

  /** Deals with all that is due for the entry, and then removes it or sets a later timer. */
  protected abstract fire(entry: number, passed: number): Iterable<Batch>;
}

/** The last millisecond for which no more rows are expected. The end of the input ends processing time too. */
export function passedIn({ domain }: TimeAttribute, context: StreamOperatorContext): number {
  return domain === "event" || context.watermark === END_OF_TIME ? context.watermark : context.nowMs() - 1;
}
