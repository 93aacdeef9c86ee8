import type { Batch, Column } from "../../../../data/batch.js";
import { isRetraction } from "../../../../data/row-kind.js";
import type { BatchKeys } from "../../../state/batch-keys.js";
import { PREFETCH_ROWS } from "../../../state/key-index.js";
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
    const encoded = rows.codec.encodeAll(batch.columns, batch.length);
    const kinds = rowKindsOf(this.spec.inputs[side], batch);
    const nowMs = this.context.nowMs();
    this.expire(nowMs);
    // A retraction may remove a key, so only rows that all insert can be given theirs beforehand.
    const entries =
      this.spec.inputs[side].rowKind === null ? this.entriesOf(batchKeys, keyColumns, batch.length) : null;
    for (let index = 0; index < batch.length; index++) {
      if (entries !== null && index % PREFETCH_ROWS === 0) {
        rows.prefetch(entries, encoded.folds, index, Math.min(index + PREFETCH_ROWS, batch.length));
      }
      const key = entries === null ? this.entryOf(batchKeys, keyColumns, index) : entries[index];
      if (key === NONE) continue;
      const row = encoded.at(index);
      const adds = !isRetraction(kinds[index]);
      const item = adds ? rows.add(key, row, encoded.folds[index]) : rows.find(key, row, encoded.folds[index]);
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

  private entriesOf(keys: BatchKeys, keyColumns: readonly Column[], length: number): Int32Array {
    const entries = new Int32Array(length);
    for (let row = 0; row < length; row++) entries[row] = this.entryOf(keys, keyColumns, row);
    return entries;
  }

  /** NONE for a row that can match nothing. */
  private entryOf(keys: BatchKeys, keyColumns: readonly Column[], row: number): number {
    return this.rules.isUnmatchable(keyColumns, row) ? NONE : keys.entryOf(row);
  }
}
