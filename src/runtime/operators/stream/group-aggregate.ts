import type { Batch } from "../../../data/batch.js";
import { DELETE, INSERT, UPDATE_AFTER, UPDATE_BEFORE } from "../../../data/row-kind.js";
import { typesOf } from "../../../data/types.js";
import type { GroupAggregate, Stateful } from "../../../planner/stream-operators.js";
import type { NumberCell } from "../../state/cells.js";
import { Expiry } from "../../state/expiry.js";
import { Aggregates } from "./aggregates/aggregates.js";
import { KeyedOperator } from "./keyed-operator.js";
import { columnPicker } from "./stream-input.js";

/** Gives one update for each key that a batch changes. */
export class GroupAggregation extends KeyedOperator<Stateful & GroupAggregate> {
  private readonly input = this.spec.inputs[0];
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);
  private readonly groups = this.state.keys(typesOf(this.input.keys));
  private readonly aggregates = new Aggregates(this.spec.aggregates, this.input, this.groups, this.context);
  /** The results that were last given, which a retraction must repeat exactly. */
  private readonly given = this.groups.row(this.spec.aggregates.map((call) => call.output.type));
  private readonly isChanged: NumberCell = this.groups.number();
  private readonly expiry = new Expiry(this.groups, this.spec.ttlMs);

  *process(batch: Batch): Iterable<Batch> {
    const nowMs = this.context.nowMs();
    this.expiry.expire(nowMs);
    for (const group of this.accumulate(batch)) {
      this.isChanged.set(group, 0);
      this.expiry.touch(group, nowMs);
      this.update(group);
      if (this.output.full) yield* this.output.take();
    }
    yield* this.output.take();
  }

  onClock(): Batch[] {
    this.expiry.expire(this.context.nowMs());
    return [];
  }

  /** Gives the groups that the batch has rows for. */
  private accumulate(batch: Batch): number[] {
    const { groups, aggregates, isChanged } = this;
    const keys = groups.ofBatch(this.keyColumnsOf(batch), batch.length);
    const changed: number[] = [];
    const entries = new Int32Array(batch.length);
    for (let row = 0; row < batch.length; row++) {
      const group = (entries[row] = keys.entryOf(row));
      if (isChanged.add(group, 1) === 1) changed.push(group);
    }
    aggregates.addBatch(batch, entries);
    return changed;
  }

  private update(group: number): void {
    const { given, aggregates } = this;
    const isNew = !given.has(group);
    if (aggregates.isEmpty(group)) {
      if (!isNew) this.give(group, DELETE);
      return this.groups.remove(group);
    }
    const results = given.codec.encodeValues(aggregates.results(group));
    if (given.holds(group, results)) return;
    if (!isNew) this.give(group, UPDATE_BEFORE);
    given.set(group, results);
    this.give(group, isNew ? INSERT : UPDATE_AFTER);
  }

  private give(group: number, kind: number): void {
    this.output.encoded(this.groups.key(group)).encoded(this.given.get(group)).endRow(kind);
  }
}
