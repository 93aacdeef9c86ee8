import type { Batch } from "../../../../data/batch.js";
import { DELETE, INSERT, isRetraction } from "../../../../data/row-kind.js";
import { typesOf } from "../../../../data/types.js";
import type { RegularJoin, Stateful } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import { Expiry } from "../../../state/expiry.js";
import { ItemMap } from "../../../state/lists.js";
import { NONE } from "../../../state/part.js";
import { PacedOperator } from "../paced-operator.js";
import { columnPicker, rowKindsOf } from "../stream-input.js";
import { JoinRules, LEFT, RIGHT } from "./join-rules.js";

/** Keeps the rows of both inputs, and gives what each change to one of them changes in the result. */
export class RegularJoining extends PacedOperator<Stateful & RegularJoin> {
  protected readonly rules = new JoinRules(this.spec, this.output, this.context);
  protected readonly keys = this.state.keys(typesOf(this.spec.inputs[LEFT].keys));
  protected readonly sides = this.spec.inputs.map((input) => {
    const rows = new ItemMap(this.keys, typesOf(input.columns));
    return {
      keyColumnsOf: columnPicker(input, input.keys),
      rows,
      copies: rows.number(),
      matches: rows.number(),
      expiry: new Expiry(rows, this.spec.ttlMs),
    };
  });
  /** Whether the key alone decides what is given for a left row. Its matches are then counted as 0 or 1. */
  private readonly keyDecides = !this.rules.givesPairs && this.spec.residual === null;
  /** Whether a left row's first match is all that will ever matter about it. */
  private readonly matchSettles = !this.rules.givesPairs && this.spec.inputs.every(({ rowKind }) => rowKind === null);

  *process(batch: Batch, side: number): Iterable<Batch> {
    const { rules, keys } = this;
    const { rows, copies, matches, expiry, keyColumnsOf } = this.sides[side];
    const others = this.sides[1 - side].rows;
    const keyColumns = keyColumnsOf(batch);
    const kinds = rowKindsOf(this.spec.inputs[side], batch);
    const nowMs = this.context.nowMs();
    this.expire(nowMs);
    for (let index = 0; index < batch.length; index++) {
      if (this.tired()) yield this.pause();
      const row = rows.codec.encode(batch.columns, index);
      const sign = isRetraction(kinds[index]) ? -1 : 1;
      // Among rows that come and go for want of a match, the halves of an update would not stay paired.
      const kind = this.spec.type === "inner" ? kinds[index] : sign > 0 ? INSERT : DELETE;
      if (rules.isUnmatchable(keyColumns, index)) {
        rules.giveAlone(side, row, false, kind);
        continue;
      }
      const key = keys.add(keys.codec.encode(keyColumns, index));
      const item = sign > 0 ? rows.add(key, row) : rows.find(key, row);
      if (item !== NONE) {
        const isGone = copies.add(item, sign) === 0;
        let found = 0;
        if (!this.keyDecides) found = others.count(key) === 0 ? 0 : yield* this.probe(side, key, row, kind);
        else if (side === LEFT) found = Math.min(1, others.count(key));
        else if (rows.count(key) === 1 && copies.get(item) === Math.max(0, sign)) yield* this.decideAll(key, sign > 0);
        if (sign > 0) matches.set(item, found);
        rules.giveAlone(side, row, matches.get(item) > 0, kind);
        if (isGone || (side === LEFT && this.matchSettles && found > 0)) rows.remove(item);
        else if (sign > 0) expiry.touch(item, nowMs);
      }
      this.removeIfEmpty(key);
    }
    yield* this.output.take();
  }

  onClock(): Batch[] {
    this.expire(this.context.nowMs());
    return [];
  }

  /** Gives what a row's arrival or retraction changes for the other side's rows. Returns how many it matches. */
  private *probe(side: number, key: number, row: Encoded, kind: number): Generator<Batch, number> {
    const { rules } = this;
    const otherSide = 1 - side;
    const { rows, copies, matches } = this.sides[otherSide];
    const isMatch = rules.matcherOf(side, row);
    const adds = !isRetraction(kind);
    let found = 0;
    for (let item = rows.first(key), next: number; item !== NONE; item = next) {
      if (this.tired()) yield this.pause();
      next = rows.next(item);
      const other = rows.key(item);
      if (!isMatch(other)) continue;
      if (side === LEFT && this.matchSettles) return 1;
      const before = matches.get(item);
      const after = Math.max(0, before + (adds ? 1 : -1));
      rules.checkMatches(side, (found += copies.get(item)));
      rules.checkMatches(otherSide, after);
      matches.set(item, after);
      const flips = before > 0 !== after > 0;
      for (let copy = flips || rules.givesPairs ? copies.get(item) : 0; copy > 0; copy--) {
        if (flips) rules.giveAlone(otherSide, other, !adds, DELETE);
        if (rules.givesPairs) rules.givePair(side, row, other, kind);
        if (flips) rules.giveAlone(otherSide, other, adds, INSERT);
        if (this.tired()) yield this.pause();
      }
      if (side === RIGHT && this.matchSettles) rows.remove(item);
    }
    return found;
  }

  /** For when a key gets its first right row, or loses its last. */
  private *decideAll(key: number, isMatched: boolean): Iterable<Batch> {
    const { rows, copies, matches } = this.sides[LEFT];
    for (let item = rows.first(key); item !== NONE; item = rows.next(item)) {
      if (matches.get(item) === Number(isMatched)) continue;
      matches.set(item, Number(isMatched));
      for (let copy = copies.get(item); copy > 0; copy--) {
        this.rules.giveAlone(LEFT, rows.key(item), !isMatched, DELETE);
        this.rules.giveAlone(LEFT, rows.key(item), isMatched, INSERT);
        if (this.tired()) yield this.pause();
      }
    }
    if (this.matchSettles) rows.clear(key);
  }

  /** Rows expire one by one, so that a busy key does not keep its old ones alive. */
  protected expire(nowMs: number): void {
    if (this.spec.ttlMs === 0) return;
    const affected = new Set<number>();
    for (const { rows, expiry } of this.sides) expiry.expire(nowMs, (item) => affected.add(rows.ownerOf(item)));
    for (const key of affected) this.removeIfEmpty(key);
  }

  protected removeIfEmpty(key: number): void {
    if (this.sides[LEFT].rows.count(key) + this.sides[RIGHT].rows.count(key) === 0) this.keys.remove(key);
  }
}
