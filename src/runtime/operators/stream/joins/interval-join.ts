import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import type { IntervalJoin, Stateful } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import { NONE } from "../../../state/part.js";
import { TimedItems } from "../../../state/sorted-items.js";
import { columnPicker, timesOf } from "../stream-input.js";
import { passedIn, TimedOperator } from "../timed-operator.js";
import { JoinRules, LEFT } from "./join-rules.js";

/**
 * A row is joined with the kept rows of the other side, however late it is. It is then kept itself until time has gone
 * beyond its last possible partner: not just up to it, since a watermark without delay leaves rows of that time to come.
 */
export class IntervalJoining extends TimedOperator<Stateful & IntervalJoin> {
  /** A row without a match is given a millisecond after its reach ends, and must not be late then. */
  readonly watermarkDelayMs =
    this.spec.times[LEFT].domain === "event"
      ? Math.max(0, -this.spec.lowerMs, this.spec.upperMs) + Number(this.spec.type !== "inner")
      : 0;
  private readonly rules = new JoinRules(this.spec, this.output, this.context);
  private readonly keys = this.state.keys(typesOf(this.spec.inputs[LEFT].keys));
  protected readonly timers = this.keys.timers();
  private readonly sides = this.spec.inputs.map((input, side) => {
    const items = new TimedItems(this.keys);
    const { lowerMs, upperMs } = this.spec;
    return {
      keyColumnsOf: columnPicker(input, input.keys),
      items,
      rows: items.row(typesOf(input.columns)),
      isMatched: items.number(),
      /** The times of a row's partners, relative to its own. */
      from: side === LEFT ? -upperMs : lowerMs,
      to: side === LEFT ? -lowerMs : upperMs,
    };
  });

  *process(batch: Batch, side: number): Iterable<Batch> {
    const { rules, keys } = this;
    const { items, rows, isMatched, to, keyColumnsOf } = this.sides[side];
    const keyColumns = keyColumnsOf(batch);
    const passed = this.passed();
    const times = timesOf(this.spec.inputs[side], this.spec.times[side], batch, this.context);
    let late = 0;
    for (let index = 0; index < batch.length; index++) {
      if (this.tired()) yield this.pause();
      const row = rows.codec.encode(batch.columns, index);
      if (rules.isUnmatchable(keyColumns, index)) {
        rules.giveAlone(side, row, false);
        continue;
      }
      const time = times[index];
      const encodedKey = keys.codec.encode(keyColumns, index);
      const isKept = time + to >= passed;
      const key = isKept ? keys.add(encodedKey) : keys.find(encodedKey);
      const found = key !== NONE && (yield* this.probe(side, key, row, time));
      if (isKept) {
        const item = items.insert(key, time);
        rows.set(item, row);
        isMatched.set(item, Number(found));
        this.timers.setIfSooner(key, time + to + 1);
      } else {
        rules.giveAlone(side, row, found);
        if (!found && time <= passed) late++;
      }
    }
    this.countLate(late);
    yield* this.output.take();
  }

  protected passed(): number {
    return passedIn(this.spec.times[LEFT], this.context);
  }

  protected *fire(key: number, passed: number): Iterable<Batch> {
    for (const [side, { items, rows, isMatched, to }] of this.sides.entries()) {
      let item = items.first(key);
      for (; item !== NONE && items.time(item) + to + 1 <= passed; item = items.first(key)) {
        this.rules.giveAlone(side, rows.get(item), isMatched.get(item) === 1);
        items.remove(item);
        if (this.tired()) yield this.pause();
      }
      if (item !== NONE) this.timers.setIfSooner(key, items.time(item) + to + 1);
    }
    if (!this.timers.has(key)) this.keys.remove(key);
  }

  /** Gives the row's pairs, and returns whether it has any. */
  private *probe(side: number, key: number, row: Encoded, time: number): Generator<Batch, boolean> {
    const { from, to } = this.sides[side];
    const { items, rows, isMatched } = this.sides[1 - side];
    const isMatch = this.rules.matcherOf(side, row);
    let found = false;
    let item = items.ceiling(key, time + from);
    for (; item !== NONE && items.time(item) <= time + to; item = items.next(item)) {
      if (this.tired()) yield this.pause();
      const other = rows.get(item);
      if (!isMatch(other)) continue;
      found = true;
      isMatched.set(item, 1);
      this.rules.givePair(side, row, other);
    }
    return found;
  }
}
