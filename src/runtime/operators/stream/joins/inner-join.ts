import type { Batch } from "../../../../data/batch.js";
import { isRetraction } from "../../../../data/row-kind.js";
import { NONE } from "../../../state/part.js";
import { rowKindsOf } from "../stream-input.js";
import { PairBuilder } from "./pair-builder.js";
import { RegularJoining } from "./regular-join.js";

/** A regular join that gives nothing but pairs, and so need not count any row's matches. */
export class InnerJoining extends RegularJoining {
  private readonly pairs = [0, 1].map(
    (side) => new PairBuilder(side, this.spec.inputs, this.sides[1 - side].rows, this.spec.output.rowKind !== null),
  );

  override *process(batch: Batch, side: number): Iterable<Batch> {
    const { rules, keys } = this;
    const { rows, copies, expiry, keyColumnsOf } = this.sides[side];
    const { rows: others, copies: otherCopies } = this.sides[1 - side];
    const pairs = this.pairs[side];
    const keyColumns = keyColumnsOf(batch);
    const batchKeys = keys.ofBatch(keyColumns, batch.length);
    const kinds = rowKindsOf(this.spec.inputs[side], batch);
    const nowMs = this.context.nowMs();
    this.expire(nowMs);
    for (let index = 0; index < batch.length; index++) {
      if (rules.isUnmatchable(keyColumns, index)) continue;
      const row = rows.codec.encode(batch.columns, index);
      const key = batchKeys.entryOf(index);
      const adds = !isRetraction(kinds[index]);
      const item = adds ? rows.add(key, row) : rows.find(key, row);
      if (item !== NONE && others.count(key) > 0) {
        const isMatch = rules.matcherOf(side, row);
        for (let other = others.first(key); other !== NONE; other = others.next(other)) {
          if (this.tired()) yield this.pause();
          for (let copy = isMatch(others.key(other)) ? otherCopies.get(other) : 0; copy > 0; copy--) {
            pairs.add(index, other, kinds[index]);
            if (pairs.full) yield* pairs.take(batch);
          }
        }
      }
      if (item !== NONE && copies.add(item, adds ? 1 : -1) === 0) rows.remove(item);
      if (adds) expiry.touch(item, nowMs);
      else this.removeIfEmpty(key);
    }
    yield* pairs.take(batch);
  }
}
