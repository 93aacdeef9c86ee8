import type { Batch, Column } from "../../../data/batch.js";
import { DOUBLE, typesOf } from "../../../data/types.js";
import type { MatchRecognize, Stateful, TimeSort } from "../../../planner/stream-operators.js";
import { NONE } from "../../state/part.js";
import { ASCENDING, SortedItems } from "../../state/sorted-items.js";
import { columnPicker, timesOf } from "./stream-input.js";
import { passedIn, TimedOperator } from "./timed-operator.js";

/** Holds each key's rows back until their time has passed, so that they can be taken in order. */
export abstract class OrderingOperator<
  Spec extends Stateful & (TimeSort | MatchRecognize),
> extends TimedOperator<Spec> {
  protected readonly input = this.spec.inputs[0];
  protected readonly keys = this.state.keys(typesOf(this.input.keys));
  protected readonly timers = this.keys.timers();
  private readonly thenBy = this.spec.thenBy.map(({ column }) => column);
  private readonly order = [ASCENDING, ...this.spec.thenBy];
  protected readonly waiting = new SortedItems(this.keys, [DOUBLE, ...typesOf(this.thenBy)], this.order);
  protected readonly waitingRows = this.waiting.row(typesOf(this.input.columns));
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);
  private readonly thenByOf = columnPicker(this.input, this.thenBy);

  process(batch: Batch): Batch[] {
    const { keys, waiting, waitingRows } = this;
    const times = Float64Array.from(timesOf(this.input, this.spec.time, batch, this.context));
    const sortColumns: Column[] = [{ encoding: "number", values: times, validity: null }, ...this.thenByOf(batch)];
    const keyColumns = this.keyColumnsOf(batch);
    const lateUpTo = this.spec.time.domain === "event" ? this.lateUpTo() : -Infinity;
    let late = 0;
    for (let row = 0; row < batch.length; row++) {
      if (times[row] <= lateUpTo) late++;
      else {
        const key = keys.add(keys.codec.encode(keyColumns, row));
        const item = waiting.insert(key, waiting.codec.encode(sortColumns, row));
        waitingRows.set(item, waitingRows.codec.encode(batch.columns, row));
        this.timers.setIfSooner(key, times[row]);
      }
    }
    this.countLate(late);
    return [];
  }

  /** Rows of this event time or before are dropped. */
  protected abstract lateUpTo(): number;

  protected passed(): number {
    return passedIn(this.spec.time, this.context);
  }

  /** The key's first row if its time has passed. Otherwise NONE, and a timer is set for it. */
  protected firstDue(key: number, passed: number): number {
    const item = this.waiting.first(key);
    if (item === NONE || this.timeOf(item) <= passed) return item;
    this.timers.setIfSooner(key, this.timeOf(item));
    return NONE;
  }

  protected timeOf(item: number): number {
    return this.waiting.codec.valueAt(this.waiting.key(item), 0) as number;
  }
}
