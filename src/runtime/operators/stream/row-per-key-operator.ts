import type { Batch } from "../../../data/batch.js";
import { DELETE, INSERT, UPDATE_AFTER, UPDATE_BEFORE } from "../../../data/row-kind.js";
import { typesOf } from "../../../data/types.js";
import type { Stateful } from "../../../planner/stream-operators.js";
import type { Encoded } from "../../state/bytes.js";
import { Expiry } from "../../state/expiry.js";
import { KeyedOperator } from "./keyed-operator.js";
import { columnPicker } from "./stream-input.js";

/** An operator whose result has at most one row for each key. */
export abstract class RowPerKeyOperator<Spec extends Stateful> extends KeyedOperator<Spec> {
  protected readonly input = this.spec.inputs[0];
  protected readonly keys = this.state.keys(typesOf(this.input.keys));
  protected readonly given = this.keys.row(typesOf(this.input.columns));
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);
  private readonly expiry = new Expiry(this.keys, this.spec.ttlMs);
  private batchMs = 0;

  onClock(): Batch[] {
    this.expiry.expire(this.context.nowMs());
    return [];
  }

  /** Gives a function from a row to its key's entry, which it makes if need be. */
  protected entriesOf(batch: Batch): (row: number) => number {
    const keys = this.keys.ofBatch(this.keyColumnsOf(batch), batch.length);
    this.expiry.expire((this.batchMs = this.context.nowMs()));
    return (row) => keys.entryOf(row);
  }

  protected keepAlive(key: number): void {
    this.expiry.touch(key, this.batchMs);
  }

  /** Under a TTL a row is given even if it is the same as before, which keeps later operators' state alive too. */
  protected replace(key: number, row: Encoded, retracts: boolean): void {
    const { given, output } = this;
    this.keepAlive(key);
    if (this.spec.ttlMs === 0 && given.holds(key, row)) return;
    if (retracts && given.has(key)) output.encoded(given.get(key)).endRow(UPDATE_BEFORE);
    output.encoded(row).endRow(given.has(key) ? UPDATE_AFTER : INSERT);
    given.set(key, row);
  }

  protected delete(key: number): void {
    if (this.given.has(key)) this.output.encoded(this.given.get(key)).endRow(DELETE);
    this.keys.remove(key);
  }
}
