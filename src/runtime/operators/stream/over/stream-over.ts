import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import { findWindowFunction } from "../../../../functions/registry.js";
import type { Stateful, StreamOver } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import { Expiry } from "../../../state/expiry.js";
import { NONE } from "../../../state/part.js";
import { TimedItems } from "../../../state/sorted-items.js";
import { KeyedOperator } from "../keyed-operator.js";
import { columnPicker, timesOf } from "../stream-input.js";
import { Partitions } from "./partitions.js";
import { WaitingCall } from "./waiting-call.js";

/** A key is forgotten when its RANGE has been empty for half as long again, which is the longest that Flink keeps it. */
const RANGE_RETENTION = 1.5;

/** In event time a row waits for the watermark. In processing time it is given at once, and has no peers. */
export class OverAggregation extends KeyedOperator<Stateful & StreamOver> {
  private readonly input = this.spec.inputs[0];
  private readonly isEventTime = this.spec.time.domain === "event";
  private readonly isBounded = this.spec.calls.every(({ frame }) => frame.start.kind !== "unbounded");
  /** Time alone empties every frame, so nothing of a key need outlast its rows. */
  private readonly fadesOut =
    this.isBounded && this.spec.calls.every(({ name, frame }) => frame.unit === "range" && !findWindowFunction(name));
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);

  private readonly waitingKeys = this.state.keys(typesOf(this.input.keys));
  private readonly due = this.waitingKeys.timers();
  private readonly waiting = new TimedItems(this.waitingKeys);
  private readonly rows = this.waiting.row(typesOf(this.input.columns));
  private readonly calls = this.spec.calls.map(
    (call) => new WaitingCall(call, this.input, this.spec.time, this.waiting),
  );

  private readonly keys = this.state.keys(typesOf(this.input.keys));
  private readonly partitions = new Partitions(this.keys, this.spec.calls, this.context);
  private readonly faded = this.keys.timers();
  private readonly expiry = new Expiry(this.keys, this.fadesOut ? 0 : this.spec.ttlMs);

  *process(batch: Batch): Iterable<Batch> {
    const { waitingKeys, waiting, rows, calls } = this;
    const times = timesOf(this.input, this.spec.time, batch, this.context);
    const keyColumns = this.keyColumnsOf(batch);
    let late = 0;
    for (const call of calls) call.open(batch);
    for (let row = 0; row < batch.length; row++) {
      const key = waitingKeys.codec.encode(keyColumns, row);
      if (this.isEventTime && this.isLate(key, times[row])) {
        late++;
        continue;
      }
      const waitingKey = waitingKeys.add(key);
      const item = waiting.insert(waitingKey, times[row]);
      rows.set(item, rows.codec.encode(batch.columns, row));
      for (const call of calls) call.store(item, row);
      if (this.isEventTime) this.due.setIfSooner(waitingKey, times[row]);
      else this.giveEarliest(waitingKey, times[row]);
    }
    this.countLate(late);
    yield* this.output.take();
  }

  *onWatermark(): Iterable<Batch> {
    const { due, output } = this;
    const { watermark } = this.context;
    const nowMs = this.context.nowMs();
    for (let waitingKey = due.takeDue(watermark); waitingKey !== NONE; waitingKey = due.takeDue(watermark)) {
      this.giveEarliest(waitingKey, nowMs);
      if (output.full) yield* output.take();
    }
    if (this.isEventTime) this.forgetFaded(watermark);
    yield* output.take();
  }

  onClock(): Batch[] {
    const nowMs = this.context.nowMs();
    if (!this.isEventTime) this.forgetFaded(nowMs);
    this.expiry.expire(nowMs);
    return [];
  }

  /** As in Flink, a bounded frame takes a row behind the watermark if no later row of its key has been given. */
  private isLate(key: Encoded, time: number): boolean {
    if (time > this.context.watermark) return false;
    if (!this.isBounded) return true;
    const entry = this.keys.find(key);
    return entry !== NONE && time <= this.partitions.lastTimes.get(entry);
  }

  /** Gives the key's rows of the earliest time that it has waiting. */
  private giveEarliest(waitingKey: number, nowMs: number): void {
    const { waiting, calls, partitions } = this;
    const key = this.keys.add(this.waitingKeys.key(waitingKey));
    const first = waiting.first(waitingKey);
    const time = waiting.time(first);
    let after = first;
    for (; after !== NONE && waiting.time(after) === time; after = waiting.next(after)) {
      for (let at = 0; at < calls.length; at++) partitions.calls[at].meetPeer?.(key, calls[at].argsOf(after), time);
    }
    this.expiry.touch(key, nowMs);
    if (this.fadesOut) this.faded.set(key, time + RANGE_RETENTION * this.longestReach(first) + 1);
    partitions.startPeers(key, time);
    while (waiting.first(waitingKey) !== after) this.give(key, waiting.first(waitingKey));
    if (after === NONE) this.waitingKeys.remove(waitingKey);
    else this.due.set(waitingKey, waiting.time(after));
  }

  private give(key: number, item: number): void {
    const { calls, partitions, output } = this;
    const place = partitions.nextRow(key);
    output.encoded(this.rows.get(item));
    for (let at = 0; at < calls.length; at++) {
      const call = calls[at];
      output.value(partitions.calls[at].result(key, call.argsOf(item), place, call.reaches.get(item)));
    }
    output.endRow();
    this.waiting.remove(item);
  }

  private longestReach(item: number): number {
    return this.calls.reduce((longest, call) => Math.max(longest, call.reaches.get(item)), 0);
  }

  private forgetFaded(time: number): void {
    for (let key = this.faded.takeDue(time); key !== NONE; key = this.faded.takeDue(time)) {
      if (this.waitingKeys.find(this.keys.key(key)) === NONE) this.keys.remove(key);
    }
  }
}
