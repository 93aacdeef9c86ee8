import type { Batch, Column } from "../../../../data/batch.js";
import { DELETE, INSERT, isRetraction } from "../../../../data/row-kind.js";
import { typesOf } from "../../../../data/types.js";
import type { Stateful, StreamRank } from "../../../../planner/stream-operators.js";
import { Expiry } from "../../../state/expiry.js";
import { NONE } from "../../../state/part.js";
import { PacedOperator } from "../paced-operator.js";
import { columnPicker, rowKindsOf } from "../stream-input.js";
import { RankedRows } from "./ranked-rows.js";
import { RowFinder } from "./row-finder.js";

/** The place of a row that is not in the result. That of one which is, is its rank, or 1 if ranks are not given. */
const OUTSIDE = 0;

/**
 * Gives the net change of each batch, with all deletions first. So the output never holds two rows of one rank, nor
 * two versions of one row, whichever of these a sink takes for its key.
 */
export class StreamRanking extends PacedOperator<Stateful & StreamRank> {
  private readonly input = this.spec.inputs[0];
  private readonly keyColumnsOf = columnPicker(this.input, this.input.keys);
  private readonly keys = this.state.keys(typesOf(this.input.keys));
  private readonly expiry = new Expiry(this.keys, this.spec.ttlMs);
  private readonly ranked = new RankedRows(this.keys, this.spec, this.input);
  private readonly places = this.ranked.items.number(OUTSIDE);
  /** Only an input that retracts needs it, and the rows beyond the last rank. */
  private readonly finder =
    this.input.rowKind && new RowFinder(this.keys, this.ranked.items, typesOf(this.input.columns));
  /** Every row that is kept is in the result, and each has a rank of its own. */
  private readonly isPlainTop = this.finder === null && this.spec.function === "ROW_NUMBER" && this.spec.first === 1;
  /** The items that this batch has moved, each with the place that the output still shows it in. */
  private readonly moved = new Map<number, number>();

  *process(batch: Batch): Iterable<Batch> {
    const { keys, ranked } = this;
    const batchKeys = keys.ofBatch(this.keyColumnsOf(batch), batch.length);
    const sortColumns = ranked.sortColumnsOf(batch);
    const kinds = rowKindsOf(this.input, batch);
    const nowMs = this.context.nowMs();
    this.expiry.expire(nowMs);
    for (let row = 0; row < batch.length; row++) {
      const key = batchKeys.entryOf(row);
      this.expiry.touch(key, nowMs);
      if (isRetraction(kinds[row])) yield* this.retract(key, batch, sortColumns, row);
      else if (this.finder || ranked.mayRank(key, sortColumns, row)) {
        if (!this.isPlainTop) yield* this.insert(key, batch, sortColumns, row);
        else if (this.tired(this.admitToTop(key, ranked.insert(key, batch, sortColumns, row)))) yield this.pause();
      }
      if (ranked.items.count(key) === 0) keys.remove(key);
    }
    yield* this.giveMoves();
  }

  onClock(): Batch[] {
    this.expiry.expire(this.context.nowMs());
    return [];
  }

  private *insert(key: number, batch: Batch, sortColumns: readonly Column[], row: number): Iterable<Batch> {
    const { ranked, finder } = this;
    const item = ranked.insert(key, batch, sortColumns, row);
    finder?.add(key, ranked.rows.get(item), item);
    this.place(item);
    if (this.tired(this.placeOthers(key, item))) yield this.pause();
    if (finder !== null) return;
    const last = ranked.lastWithin(key, this.spec.last);
    while (ranked.items.last(key) !== last) {
      this.remove(ranked.items.last(key));
      if (this.tired()) yield this.pause();
    }
  }

  /** Counts ranks along the items instead of asking the tree for each. Returns the work done. */
  private admitToTop(key: number, inserted: number): number {
    const { items } = this.ranked;
    const { givesRank, last } = this.spec;
    const before = items.previous(inserted);
    const firstPlace = givesRank && before !== NONE ? this.places.get(before) + 1 : 1;
    let place = firstPlace;
    for (let item = inserted; item !== NONE; item = givesRank ? items.next(item) : NONE) this.moveTo(item, place++);
    while (items.count(key) > last) this.remove(items.last(key));
    return place - firstPlace;
  }

  private *retract(key: number, batch: Batch, sortColumns: readonly Column[], row: number): Iterable<Batch> {
    const { rows, items } = this.ranked;
    const item = this.finder?.take(key, rows.codec.encode(batch.columns, row), items.codec.encode(sortColumns, row));
    if (item === undefined || item === NONE) return;
    this.remove(item);
    if (this.tired(this.placeOthers(key, NONE))) yield this.pause();
  }

  private remove(item: number): void {
    this.give(item, this.moved.get(item) ?? this.places.get(item), DELETE);
    this.moved.delete(item);
    this.ranked.remove(item);
  }

  /**
   * One row changes the ranks after it by at most one. So the items that move lie next to an end of the result, and the
   * search can stop at the first that stays. Returns the work done.
   */
  private placeOthers(key: number, inserted: number): number {
    const { ranked } = this;
    const { items } = ranked;
    let work = 1;
    for (const rank of [this.spec.first - 1, this.spec.last]) {
      if (rank === 0) continue;
      const edge = ranked.lastWithin(key, rank);
      for (let item = edge; item !== NONE && (item === inserted || this.place(item)); work++)
        item = items.previous(item);
      for (let item = ranked.after(key, edge); item !== NONE && (item === inserted || this.place(item)); work++) {
        item = items.next(item);
      }
    }
    return work;
  }

  /** Returns whether the item moved. */
  private place(item: number): boolean {
    const { first, last, givesRank } = this.spec;
    const rank = this.ranked.rankOf(item);
    return this.moveTo(item, rank < first || rank > last ? OUTSIDE : givesRank ? rank : 1);
  }

  private moveTo(item: number, place: number): boolean {
    const former = this.places.get(item);
    if (place === former) return false;
    if (!this.moved.has(item)) this.moved.set(item, former);
    this.places.set(item, place);
    return true;
  }

  private *giveMoves(): Iterable<Batch> {
    for (const kind of [DELETE, INSERT]) {
      for (const [item, shown] of this.moved) {
        const place = this.places.get(item);
        if (place !== shown) this.give(item, kind === DELETE ? shown : place, kind);
        if (this.tired()) yield this.pause();
      }
    }
    this.moved.clear();
    yield* this.output.take();
  }

  private give(item: number, place: number, kind: number): void {
    if (place === OUTSIDE) return;
    this.output.encoded(this.ranked.rows.get(item));
    if (this.spec.givesRank) this.output.value(place);
    this.output.endRow(kind);
  }
}
