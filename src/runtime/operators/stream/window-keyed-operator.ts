import type { Batch } from "../../../data/batch.js";
import { typesOf } from "../../../data/types.js";
import type { AttachedWindow, Stateful, WindowJoin, WindowRank } from "../../../planner/stream-operators.js";
import { columnPicker, millisecondsOf } from "./stream-input.js";
import { TimedOperator } from "./timed-operator.js";
import { WindowClock } from "./window-clock.js";

/** Keeps rows that carry their window, in an entry for each key and window, until the window closes. */
export abstract class WindowKeyedOperator<
  Spec extends Stateful & (WindowJoin | WindowRank),
> extends TimedOperator<Spec> {
  private readonly attached = windowsOf(this.spec);
  private readonly clock = new WindowClock(this.attached[0].domain, this.attached[0].isLocalTime, this.context);
  private readonly keys = this.spec.inputs.map(({ keys }, input) => [...keys, this.attached[input].end]);
  private readonly keyPickers = this.spec.inputs.map((input, index) => columnPicker(input, this.keys[index]));
  protected readonly windows = this.state.keys(typesOf(this.keys[0]), this.keys[0].length - 1);
  protected readonly timers = this.windows.timers();

  /** Gives the entry's rows. */
  protected abstract close(window: number): Iterable<Batch>;

  protected forEachTimelyRow(batch: Batch, input: number, keep: (window: number, row: number) => void): void {
    const { windows, timers } = this;
    const { end, domain } = this.attached[input];
    const ends = millisecondsOf(this.spec.inputs[input], end, batch);
    const keys = windows.ofBatch(this.keyPickers[input](batch), batch.length);
    const closed = domain === "event" ? this.passed() : -Infinity;
    let late = 0;
    for (let row = 0; row < batch.length; row++) {
      if (ends[row] <= closed) late++;
      else {
        const window = keys.entryOf(row);
        timers.setIfSooner(window, ends[row]);
        keep(window, row);
      }
    }
    this.countLate(late);
  }

  protected passed(): number {
    return this.clock.closedUpTo();
  }

  protected *fire(window: number): Iterable<Batch> {
    yield* this.close(window);
    this.windows.remove(window);
  }
}

function windowsOf(spec: WindowJoin | WindowRank): readonly AttachedWindow[] {
  return spec.kind === "window-join" ? spec.windows : [spec.window];
}
