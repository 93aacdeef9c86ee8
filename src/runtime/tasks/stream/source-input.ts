import { assert } from "../../../common/assert.js";
import type { Json } from "../../../common/json.js";
import type { SourceEvent, StreamContext, StreamReader } from "../../../connectors/stream-connector.js";
import { autoWatermarkInterval } from "../../../options/runtime-options.js";
import type { StreamVertexInput } from "../../../planner/stream-vertex.js";
import type { SourceState, SplitState } from "../../checkpoint/stored-state.js";
import type { Barrier } from "../../exchange/channel.js";
import type { ChainContext } from "../../operators/operator.js";
import { END_OF_TIME } from "../../operators/stream/stream-operator.js";
import { batchOfValues } from "../task-input.js";
import { compileWatermarks } from "./row-watermarks.js";
import { Splits } from "./splits.js";
import type { InputItem, StreamInput, StreamTaskEnvironment } from "./stream-input.js";
import type { SourceFigures } from "./stream-protocol.js";

const THE_END: InputItem = { kind: "watermark", watermark: END_OF_TIME };

/** A connector's reader or literal rows, with barriers put in between two of their events. */
export class SourceInput implements StreamInput {
  private readonly barriers: Barrier[] = [];
  private reader: StreamReader | undefined;
  private events: AsyncIterator<SourceEvent> | undefined;
  private splits: Splits | undefined;
  /** What is left of the last event. */
  private items: Iterator<InputItem> | undefined;
  private isAsking = false;
  private isTickDue = false;
  private isDraining = false;
  private answer: PromiseSettledResult<IteratorResult<SourceEvent>> | undefined;
  /** A checkpoint before the first `assigned` would forget where the splits were to start. */
  private phase: "unassigned" | "reading" | "halted" | "ended" = "unassigned";
  private lastSnapshot: { readonly checkpoint: number; readonly splits: readonly SplitState[] } | undefined;
  private notifications: Promise<void> = Promise.resolve();

  constructor(
    private readonly environment: StreamTaskEnvironment,
    private readonly source: Exclude<StreamVertexInput, { kind: "stream-edges" }>,
  ) {}

  async open(restored: SourceState | null, context: StreamContext, chainContext: ChainContext): Promise<void> {
    const { environment, source } = this;
    const { task, vertex, job, services, control } = environment;
    if (restored?.isEnded === true) return this.endWith([]);
    if (source.kind === "stream-values") {
      if (task.subtask > 0) return this.endWith([]);
      return this.endWith([{ kind: "batch", batch: batchOfValues(source.rows, vertex, job), input: 0 }]);
    }
    const { watermark } = source;
    const advancesByRow = autoWatermarkInterval.read(job.graph.settings) === 0;
    const rules = {
      watermarksOf: watermark && (await compileWatermarks(watermark.expr, environment, chainContext, !advancesByRow)),
      onNullTime: (place: string) => environment.notify({ kind: "null-time", column: watermark!.label, place }),
      advancesByRow,
      idleTimeoutMs: watermark?.idleTimeoutMs ?? 0,
      clockMs: () => performance.now() - control.waitedMs.credit,
    };
    const connector = await services.loadConnector(source.connector);
    assert(connector.readStream !== undefined, "a stream source's connector can read streams");
    this.reader = connector.readStream(source.spec, { ...context, restored: restored && positionsOf(restored.splits) });
    this.splits = new Splits(rules, restored?.splits ?? [], this.reader.awaits);
    this.events = this.reader.events[Symbol.asyncIterator]();
  }

  poll(): InputItem | undefined {
    for (;;) {
      const item = this.items?.next();
      if (item !== undefined && item.done !== true) return item.value;
      this.items = undefined;
      if (this.phase !== "unassigned" && this.barriers.length > 0) return this.barriers.shift();
      if (this.phase === "halted" || this.phase === "ended") return undefined;
      if (this.isDraining && this.phase === "reading") this.endWith([]);
      else if (this.answer !== undefined) this.take(this.answer);
      else if (this.isTickDue && this.phase === "reading") this.findIdle();
      else return void this.ask();
    }
  }

  inject(barrier: Barrier): void {
    this.barriers.push(barrier);
  }

  tick(): void {
    this.isTickDue = true;
  }

  get isAssigned(): boolean {
    return this.phase !== "unassigned";
  }

  /** Ends after the rows in hand, as if the input had. */
  drain(): void {
    this.isDraining = true;
  }

  /** Reads no more. */
  halt(): void {
    if (this.phase !== "ended") this.phase = "halted";
  }

  snapshot(checkpoint: number): SourceState {
    const splits = this.splits?.snapshot() ?? [];
    this.lastSnapshot = { checkpoint, splits };
    return { isEnded: this.phase === "ended", splits };
  }

  checkpointed(checkpoint: number): void {
    if (this.lastSnapshot?.checkpoint !== checkpoint) return;
    const positions = positionsOf(this.lastSnapshot.splits);
    this.notifications = this.notifications.then(() => this.reader?.checkpointed?.(positions)).catch(() => undefined);
  }

  /** The reader has dealt with every checkpoint that it was told of. */
  notified(): Promise<void> {
    return this.notifications;
  }

  figures(): SourceFigures | null {
    const figures = this.splits?.figures() ?? null;
    if (figures === null) return null;
    const lag = this.reader?.lag?.() ?? figures.lag;
    return { ...figures, lag, slowest: this.phase === "ended" ? null : figures.slowest };
  }

  async close(): Promise<void> {
    await this.events?.return?.();
  }

  private findIdle(): void {
    this.isTickDue = false;
    this.items = this.splits!.findIdle().values();
  }

  private ask(): void {
    if (this.isAsking) return;
    this.isAsking = true;
    void Promise.allSettled([this.events!.next()]).then(([answer]) => {
      this.answer = answer;
      this.environment.control.wake();
    });
  }

  private take(answer: PromiseSettledResult<IteratorResult<SourceEvent>>): void {
    this.answer = undefined;
    this.isAsking = false;
    if (answer.status === "rejected") throw answer.reason;
    if (answer.value.done === true) return this.endWith([]);
    this.phase = "reading";
    this.items = this.splits!.accept(answer.value.value);
  }

  private endWith(items: readonly InputItem[]): void {
    this.phase = "ended";
    this.items = [...items, THE_END].values();
  }
}

function positionsOf(splits: readonly SplitState[]): Map<string, Json> {
  return new Map(splits.map(({ id, position }) => [id, position]));
}
