import type { Batch } from "../../../../data/batch.js";
import type { Stateful, TimeAttribute, WindowAggregate } from "../../../../planner/stream-operators.js";
import { NONE } from "../../../state/part.js";
import { TimedItems } from "../../../state/sorted-items.js";
import { Aggregates } from "../aggregates/aggregates.js";
import { timesOf } from "../stream-input.js";
import { WindowClock } from "../window-clock.js";
import type { Slicing } from "./slicing.js";
import { WindowGroups } from "./window-groups.js";
import { WindowedOperator } from "./windowed-operator.js";

type Spec = Stateful & WindowAggregate & { readonly time: TimeAttribute; readonly slicing: Slicing };

/** TUMBLE, HOP and CUMULATE. A group has one timer, for the next window that holds any of its slices. */
export class SlicedAggregation extends WindowedOperator<Spec> {
  protected readonly clock = WindowClock.of(this.spec.time, this.context);
  private readonly groups = new WindowGroups(this.state, this.input, this.spec.groupBy);
  private readonly writeGroup = this.groups.writerOf(this.spec.groupBy, this.output);
  protected readonly timers = this.groups.table.timers();
  private readonly slices = new TimedItems(this.groups.table);
  private readonly aggregates = new Aggregates(this.spec.aggregates, this.input, this.slices, this.context, {
    merges: true,
  });

  *process(batch: Batch): Iterable<Batch> {
    const times = timesOf(this.input, this.spec.time, batch, this.context);
    const closed = this.clock.closedFor(times);
    yield* this.closeUpTo(closed);
    this.countLate(this.accumulate(batch, times, closed));
  }

  /** Returns how many rows had only windows that have closed. */
  private accumulate(batch: Batch, times: ArrayLike<number>, closed: number): number {
    const { groups, slices, aggregates, timers, clock } = this;
    const { slicing } = this.spec;
    const keys = groups.keysOf(batch);
    let late = 0;
    const entries = new Int32Array(batch.length).fill(NONE);
    for (let row = 0; row < batch.length;) {
      const time = clock.windowTime(times[row]);
      const runEnd = this.endOfRun(times, row, slicing.sliceStart(time));
      const end = slicing.endAfter(Math.max(time, closed));
      const start = slicing.startOf(end);
      if (start > time) {
        // A HOP that slides further than its size leaves times that are in no window at all.
        if (slicing.startOf(slicing.endAfter(time)) <= time) late += runEnd - row;
        row = runEnd;
        continue;
      }
      const isFolded = slicing.cumulates && slicing.endAfter(time) < end;
      const slice = isFolded ? start : slicing.sliceStart(time);
      for (; row < runEnd; row++) {
        const group = keys.entryOf(row);
        const latest = slices.last(group);
        entries[row] = latest !== NONE && slices.time(latest) === slice ? latest : slices.add(group, slice);
        timers.setIfSooner(group, end);
      }
    }
    aggregates.addBatch(batch, entries);
    return late;
  }

  /** The first row after this one that is in another slice. Those in between have the same windows. */
  private endOfRun(times: ArrayLike<number>, row: number, sliceStart: number): number {
    const sliceEnd = this.spec.slicing.sliceEnd(sliceStart);
    for (let next = row + 1; next < times.length; next++) {
      const time = this.clock.windowTime(times[next]);
      if (time < sliceStart || time >= sliceEnd) return next;
    }
    return times.length;
  }

  protected close(group: number, end: number): void {
    const { slices, aggregates } = this;
    const { slicing } = this.spec;
    const start = slicing.startOf(end);
    const total = slicing.cumulates ? this.fold(group, start, end) : this.combine(group, end);
    if (!aggregates.isEmpty(total)) {
      this.writeGroup(group);
      aggregates.write(total, this.output).value(start).value(end).endRow();
    }
    if (slices.time(total) === Infinity) slices.remove(total);

    const nextStart = slicing.startOf(slicing.endAfter(end));
    while (this.startsBefore(slices.first(group), nextStart)) slices.remove(slices.first(group));
    if (slices.count(group) === 0) this.groups.table.remove(group);
    else this.timers.set(group, slicing.endAfter(Math.max(end, slices.time(slices.first(group)))));
  }

  /** Moves the window's slices into its first one for good, so that each step of a CUMULATE costs one merge. */
  private fold(group: number, start: number, end: number): number {
    const { slices } = this;
    const total = slices.add(group, start);
    for (let slice = slices.next(total); this.startsBefore(slice, end); slice = slices.next(total)) {
      this.aggregates.merge(total, slice);
      slices.remove(slice);
    }
    return total;
  }

  /** The window's only slice, or else a temporary one, at the end of time, with the rows of them all. */
  private combine(group: number, end: number): number {
    const { slices } = this;
    const first = slices.first(group);
    if (!this.startsBefore(slices.next(first), end)) return first;
    const total = slices.insert(group, Infinity);
    for (let slice = first; this.startsBefore(slice, end); slice = slices.next(slice)) {
      this.aggregates.merge(total, slice);
    }
    return total;
  }

  private startsBefore(slice: number, time: number): boolean {
    return slice !== NONE && this.slices.time(slice) < time;
  }
}
