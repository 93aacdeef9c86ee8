import { required } from "../../../common/assert.js";
import type { Json } from "../../../common/json.js";
import type { SourceEvent } from "../../../connectors/stream-connector.js";
import type { Batch } from "../../../data/batch.js";
import { sliceBatch } from "../../../data/slice.js";
import type { SplitState } from "../../checkpoint/stored-state.js";
import { NO_WATERMARK } from "../../operators/stream/stream-operator.js";
import type { InputItem } from "./stream-input.js";
import type { SourceFigures } from "./stream-protocol.js";
import { type Lane, WatermarkValve } from "./watermark-valve.js";

export interface SplitRules {
  /** Each row's watermark, or `NO_WATERMARK`. Unless `advancesByRow`, the highest is enough. */
  readonly watermarksOf: ((batch: Batch) => Float64Array) | null;
  /** Told where the first row with `NO_WATERMARK` lies. */
  readonly onNullTime?: (place: string) => void;
  readonly advancesByRow: boolean;
  readonly idleTimeoutMs: number;
  /** Stands still while the task is back-pressured, since a split that is not asked cannot show that it has rows. */
  readonly clockMs: () => number;
}

interface Split extends Lane {
  readonly id: string;
  position: Json;
  lag: number | undefined;
  caughtUpMs: number | null;
}

/** The positions, watermarks and idleness of one reader's splits. */
export class Splits {
  private readonly splits = new Map<string, Split>();
  private readonly valve = new WatermarkValve<Split>();
  private hasMetNullTime = false;
  private standIn: Split | undefined;
  private readonly restoredWatermarks: ReadonlyMap<string, number>;

  constructor(
    private readonly rules: SplitRules,
    restored: readonly SplitState[],
    /** What the reader waits for while it has no split, if it does. */
    private readonly awaits?: string,
  ) {
    this.restoredWatermarks = new Map(restored.map(({ id, watermark }) => [id, Number(watermark)]));
  }

  snapshot(): SplitState[] {
    return [...this.splits.values()].map(({ id, position, watermark }) => ({
      id,
      position,
      watermark: `${watermark}`,
    }));
  }

  figures(): SourceFigures {
    const { lanes, highest } = this.valve;
    const slowest = this.valve.slowest();
    const lags = [...lanes].flatMap(({ lag }) => lag ?? []);
    return {
      lag: lags.length === 0 ? null : lags.reduce((sum, lag) => sum + lag),
      splits: [...lanes].filter((lane) => lane !== this.standIn).length,
      highestWatermark: highest,
      slowest: slowest
        ? { split: slowest.id, watermark: slowest.watermark, isCaughtUp: slowest.caughtUpMs !== null }
        : null,
    };
  }

  /** No snapshot may be taken until all the items have been processed. */
  *accept(event: SourceEvent): Iterator<InputItem> {
    if (event.kind === "assigned") {
      for (const [id, position] of event.positions) this.assign(id, position);
      this.holdForMore();
      return yield* this.valve.changes();
    }
    const split = required(this.splits, event.split);
    if (event.kind === "caught-up") {
      split.caughtUpMs ??= this.rules.clockMs();
      split.lag &&= 0;
      return;
    }
    split.position = event.position;
    if (event.kind === "finished") {
      this.valve.lanes.delete(split);
      this.holdForMore();
      // The reader's end follows. Were it idle until then, other inputs would make late the rows that its end sets free.
      if (this.valve.lanes.size === 0) return;
    } else {
      split.lag = event.lag;
      if (event.batch.length > 0) yield* this.read(split, event);
    }
    yield* this.valve.changes();
  }

  findIdle(): InputItem[] {
    const { idleTimeoutMs, clockMs } = this.rules;
    if (idleTimeoutMs === 0 || this.valve.lanes.size === 0) return [];
    const sinceMs = clockMs() - idleTimeoutMs;
    for (const split of this.valve.lanes) split.isIdle = split.caughtUpMs !== null && split.caughtUpMs <= sinceMs;
    return this.valve.changes();
  }

  private assign(id: string, position: Json): void {
    if (this.splits.has(id)) return;
    const split = { id, position, watermark: NO_WATERMARK, isIdle: false, lag: undefined, caughtUpMs: null };
    this.splits.set(id, split);
    this.valve.lanes.add(split);
    this.valve.raise(split, this.restoredWatermarks.get(id) ?? NO_WATERMARK);
  }

  /** Without a lane the reader would be idle at once, and other inputs would make its next split late. */
  private holdForMore(): void {
    const { valve, awaits: id } = this;
    if (this.standIn !== undefined) valve.lanes.delete(this.standIn);
    if (id === undefined || valve.lanes.size > 0) return;
    const caughtUpMs = this.rules.clockMs();
    this.standIn = { id, position: null, watermark: valve.highest, isIdle: false, lag: undefined, caughtUpMs };
    valve.lanes.add(this.standIn);
  }

  private *read(split: Split, { batch, placeOf }: Extract<SourceEvent, { kind: "rows" }>): Iterable<InputItem> {
    const { valve, rules } = this;
    split.caughtUpMs = null;
    if (split.isIdle) {
      split.isIdle = false;
      yield* valve.changes();
    }
    const watermarks = rules.watermarksOf?.(batch) ?? new Float64Array(0);
    const untimed = this.hasMetNullTime ? -1 : watermarks.indexOf(NO_WATERMARK);
    if (untimed >= 0) {
      this.hasMetNullTime = true;
      rules.onNullTime?.(placeOf?.(untimed) ?? "in a row of its source");
    }
    let start = 0;
    for (let row = 0; row < watermarks.length; row++) {
      if (watermarks[row] <= split.watermark) continue;
      valve.raise(split, watermarks[row]);
      if (!rules.advancesByRow) continue;
      yield { kind: "batch", batch: sliceBatch(batch, start, (start = row + 1)), input: 0 };
      yield* valve.changes();
    }
    if (start < batch.length) yield { kind: "batch", batch: sliceBatch(batch, start, batch.length), input: 0 };
  }
}
