import type { Batch } from "../../../data/batch.js";
import { sliceBatch } from "../../../data/slice.js";
import type { Stateful, StreamLimit } from "../../../planner/stream-operators.js";
import { NONE } from "../../state/part.js";
import { KeyedOperator } from "./keyed-operator.js";

export class StreamLimiting extends KeyedOperator<Stateful & StreamLimit> {
  private readonly keys = this.state.keys([]);
  private readonly onlyKey = this.keys.codec.encodeValues([]);
  private readonly seen = this.keys.number();
  private readonly end = this.spec.offset + (this.spec.count ?? Infinity);

  get satisfied(): boolean {
    const entry = this.keys.find(this.onlyKey);
    return this.spec.count === 0 || (entry !== NONE && this.seen.get(entry) >= this.end);
  }

  process(batch: Batch): Batch[] {
    const before = this.seen.add(this.keys.add(this.onlyKey), batch.length) - batch.length;
    const start = Math.max(0, this.spec.offset - before);
    const end = Math.min(batch.length, this.end - before);
    return start < end ? [sliceBatch(batch, start, end)] : [];
  }
}
