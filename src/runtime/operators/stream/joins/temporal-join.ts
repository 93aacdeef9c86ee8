import type { Batch } from "../../../../data/batch.js";
import { isRetraction, UPDATE_BEFORE } from "../../../../data/row-kind.js";
import { typesOf } from "../../../../data/types.js";
import type { Stateful, TemporalJoin } from "../../../../planner/stream-operators.js";
import type { Encoded } from "../../../state/bytes.js";
import { NONE } from "../../../state/part.js";
import { TimedItems } from "../../../state/sorted-items.js";
import { columnPicker, rowKindsOf, timesOf } from "../stream-input.js";
import { passedIn, TimedOperator } from "../timed-operator.js";
import { JoinRules, LEFT, RIGHT } from "./join-rules.js";

/** A left row waits for the watermark. A late one is not dropped, but sees only the versions that are still kept. */
export class TemporalJoining extends TimedOperator<Stateful & TemporalJoin> {
  private readonly rules = new JoinRules(this.spec, this.output, this.context);
  private readonly keyPickers = this.spec.inputs.map((input) => columnPicker(input, input.keys));
  private readonly keys = this.state.keys(typesOf(this.spec.inputs[LEFT].keys));
  protected readonly timers = this.keys.timers();
  private readonly waiting = new TimedItems(this.keys);
  private readonly waitingRows = this.waiting.row(typesOf(this.spec.inputs[LEFT].columns));
  private readonly waitingKinds = this.waiting.number();
  private readonly versions = new TimedItems(this.keys);
  /** A version without a row is a deletion. */
  private readonly versionRows = this.versions.row(typesOf(this.spec.inputs[RIGHT].columns));

  *process(batch: Batch, side: number): Iterable<Batch> {
    const { rules, keys } = this;
    const keyColumns = this.keyPickers[side](batch);
    const kinds = rowKindsOf(this.spec.inputs[side], batch);
    const times = timesOf(this.spec.inputs[side], this.spec.times[side], batch, this.context);
    for (let index = 0; index < batch.length; index++) {
      const row = rules.codecs[side].encode(batch.columns, index);
      if (rules.isUnmatchable(keyColumns, index)) {
        rules.giveAlone(side, row, false, kinds[index]);
        continue;
      }
      const key = keys.add(keys.codec.encode(keyColumns, index));
      if (side === LEFT) this.addWaiting(key, times[index], row, kinds[index]);
      else this.addVersion(key, times[index], row, kinds[index]);
      this.schedule(key);
    }
    yield* this.output.take();
  }

  /** Late rows wait for the next watermark too, so that the result does not depend on the clock. */
  override onClock(): Iterable<Batch> {
    return this.spec.times[LEFT].domain === "event" ? [] : this.onWatermark();
  }

  protected passed(): number {
    return passedIn(this.spec.times[LEFT], this.context);
  }

  protected *fire(key: number, passed: number): Iterable<Batch> {
    const { waiting, versions } = this;
    for (let item = waiting.first(key); item !== NONE && waiting.time(item) <= passed; item = waiting.first(key)) {
      this.join(item, versions.floor(key, waiting.time(item)));
      waiting.remove(item);
      if (this.tired()) yield this.pause();
    }
    while (versions.count(key) > 0 && this.obsoleteFrom(versions.first(key)) <= passed) {
      if (versions.count(key) === 1 && this.versionRows.has(versions.first(key))) break;
      versions.remove(versions.first(key));
    }
    this.schedule(key);
  }

  private addWaiting(key: number, time: number, row: Encoded, kind: number): void {
    const item = this.waiting.insert(key, time);
    this.waitingRows.set(item, row);
    this.waitingKinds.set(item, kind);
  }

  private addVersion(key: number, time: number, row: Encoded, kind: number): void {
    const { versions, versionRows } = this;
    // The first half of an update repeats a version that did hold, unless it is stamped with the update's own time.
    if (kind === UPDATE_BEFORE && versions.ceiling(key, time) !== NONE) return;
    const version = versions.add(key, time);
    if (isRetraction(kind)) versionRows.clear(version);
    else versionRows.set(version, row);
  }

  private join(item: number, version: number): void {
    const { rules, versionRows } = this;
    const [row, kind] = [this.waitingRows.get(item), this.waitingKinds.get(item)];
    const other = version !== NONE && versionRows.has(version) ? versionRows.get(version) : null;
    if (other !== null && rules.matcherOf(LEFT, row)(other)) rules.givePair(LEFT, row, other, kind);
    else rules.giveAlone(LEFT, row, false, kind);
  }

  /** For a key's oldest version. */
  private obsoleteFrom(version: number): number {
    const { versions } = this;
    if (!this.versionRows.has(version)) return versions.time(version);
    return versions.next(version) === NONE ? Infinity : versions.time(versions.next(version));
  }

  private schedule(key: number): void {
    const [item, version] = [this.waiting.first(key), this.versions.first(key)];
    if (item === NONE && version === NONE) return this.keys.remove(key);
    const due = Math.min(
      item === NONE ? Infinity : this.waiting.time(item),
      version === NONE ? Infinity : this.obsoleteFrom(version),
    );
    if (due < Infinity) this.timers.setIfSooner(key, due);
  }
}
