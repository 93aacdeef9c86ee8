import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { SessionRows, Stateful } from "../../../../planner/stream-operators.js";
import { NONE } from "../../../state/part.js";
import { TimedItems } from "../../../state/sorted-items.js";
import { columnPicker, timesOf } from "../stream-input.js";
import { WindowClock } from "../window-clock.js";
import { WindowedOperator } from "./windowed-operator.js";

export type SessionSpec = Stateful & Pick<SessionRows, "time" | "gapMs">;

/** Keeps the open sessions of each key, in order. Sessions that touch or overlap become one. */
export abstract class SessionOperator<Spec extends SessionSpec> extends WindowedOperator<Spec> {
  protected readonly clock = WindowClock.of(this.spec.time, this.context);
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);
  protected readonly keys = this.state.keys(typesOf(this.input.keys));
  /** At the end of the key's first session, or earlier if that has grown since. */
  protected readonly timers = this.keys.timers();
  /** Sorted by their starts. */
  protected readonly sessions = new TimedItems(this.keys);
  private readonly ends = this.sessions.number();

  *process(batch: Batch): Iterable<Batch> {
    const times = timesOf(this.input, this.spec.time, batch, this.context);
    const closed = this.clock.closedFor(times);
    yield* this.closeUpTo(closed);
    this.countLate(this.accumulate(batch, times, closed));
  }

  /** Gives the function that takes in each row of the batch that is not late. */
  protected abstract open(batch: Batch): (row: number, session: number, time: number) => void;

  /** `later` is about to be removed. */
  protected abstract merge(session: number, later: number): void;

  /** Writes some of the session's output, and says whether that was the last. */
  protected abstract write(session: number, start: number, end: number): boolean;

  protected close(key: number, time: number): void {
    const { sessions, ends } = this;
    const session = sessions.first(key);
    if (ends.get(session) === time && this.write(session, sessions.time(session), time)) sessions.remove(session);
    if (sessions.count(key) === 0) this.keys.remove(key);
    else this.timers.set(key, ends.get(sessions.first(key)));
  }

  /** Returns how many rows were late: their own session would have closed, and they touch none that is open. */
  private accumulate(batch: Batch, times: ArrayLike<number>, closed: number): number {
    const { keys, sessions } = this;
    const batchKeys = keys.ofBatch(this.keyColumnsOf(batch), batch.length);
    const add = this.open(batch);
    let late = 0;
    for (let row = 0; row < batch.length; row++) {
      const time = this.clock.windowTime(times[row]);
      const key = batchKeys.entryOf(row);
      const session = this.place(key, time, closed);
      if (session !== NONE) {
        add(row, session, time);
        this.timers.setIfSooner(key, this.ends.get(session));
        continue;
      }
      late++;
      if (sessions.count(key) === 0) keys.remove(key);
    }
    return late;
  }

  private place(key: number, start: number, closed: number): number {
    const { sessions, ends } = this;
    const end = start + this.spec.gapMs;
    const before = sessions.floor(key, start);
    const after = before === NONE ? sessions.first(key) : sessions.next(before);
    const touchesAfter = after !== NONE && sessions.time(after) <= end;
    if (before !== NONE && ends.get(before) >= start) {
      ends.set(before, Math.max(ends.get(before), touchesAfter ? ends.get(after) : end));
      if (touchesAfter) {
        this.merge(before, after);
        sessions.remove(after);
      }
      return before;
    }
    if (touchesAfter) return sessions.retime(after, start);
    if (end <= closed) return NONE;
    const session = sessions.insert(key, start);
    ends.set(session, end);
    return session;
  }
}
