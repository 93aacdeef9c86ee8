import { setTimeout as delay } from "node:timers/promises";
import { assert } from "../../../common/assert.js";
import { messageOf } from "../../../common/errors.js";
import type { StreamContext } from "../../../connectors/stream-connector.js";
import type { Batch } from "../../../data/batch.js";
import type { Lease } from "../../../data/memory.js";
import { isStreamGraph } from "../../../planner/job-graph.js";
import { readOperators } from "../../checkpoint/state-file.js";
import { StateWriter } from "../../checkpoint/state-writer.js";
import type { TaskState } from "../../checkpoint/stored-state.js";
import type { Barrier } from "../../exchange/channel.js";
import {
  END_OF_TIME,
  NO_WATERMARK,
  type StreamChain,
  type StreamChainContext,
} from "../../operators/stream/stream-operator.js";
import { BuildSides } from "../build-sides.js";
import type { TaskEnd, TaskMetrics } from "../protocol.js";
import { openInputChannels, slotContextOf } from "../task-environment.js";
import { ChannelInput } from "./channel-input.js";
import { ReaderClock, type Waker, wakers } from "./reader-clock.js";
import { SourceInput } from "./source-input.js";
import { StateMemory } from "./state-memory.js";
import type { InputItem, StreamInput, StreamTaskEnvironment } from "./stream-input.js";
import { StreamOutputs } from "./stream-outputs.js";
import type { StreamCommand, TaskStart, TaskTotals } from "./stream-protocol.js";

/** How often operators see the clock, splits are checked for idleness, and figures are reported. */
const TICK_MS = 100;
/** How often times are reported while no count changes. */
const REPORT_MS = 450;
/** A connector that takes longer to close is left to it. */
const CLOSING_MS = 10_000;

const FINISHED: TaskEnd = {
  kind: "finished",
  output: { file: null, filled: [], clientRows: null, prepared: undefined },
};

/** One attempt of a stream vertex. It runs until it is told to close, however early its rows end. */
export class StreamTask implements Waker {
  private readonly input: StreamInput;
  private readonly source: SourceInput | null = null;
  private readonly outputs: StreamOutputs;
  private readonly memory: Lease;
  private readonly state: StateMemory;
  private readonly builds: BuildSides;
  private readonly keyGroups: number;
  private readonly stateWriter: StateWriter;
  private readonly stopping = new AbortController();
  private readonly lateRows = new Map<string, number>();
  private readonly counters = new Map<string, number>();
  private start: TaskStart | undefined;
  private chain!: StreamChain;
  /** Once the task is drained or has met a final barrier, it only takes barriers. */
  private isSilent = false;
  private isTickDue = false;
  private isClosing = false;
  private sentWatermark = NO_WATERMARK;
  private recordsIn = 0;
  private readonly readerClock = new ReaderClock();
  private isReady = false;
  private readonly startMs = performance.now();
  private reported = { summary: "", atMs: 0 };
  /** State is written while the task goes on, but acknowledged in order. */
  private acknowledging: Promise<void> = Promise.resolve();

  /** Opens the task's channels, so that its peers may send before it runs. */
  constructor(private readonly environment: StreamTaskEnvironment) {
    const { task, vertex, job } = environment;
    assert(isStreamGraph(job.graph), "a stream vertex is part of a stream graph");
    this.keyGroups = job.graph.keyGroups;
    const owner = { ...task, parallelism: environment.vertex.parallelism, keyGroups: this.keyGroups };
    this.stateWriter = new StateWriter(owner, job.graph.settings);
    if (vertex.input.kind === "stream-edges") {
      const { inputs } = vertex.input;
      this.input = new ChannelInput(
        inputs.map((ids) => ids.flatMap((id) => openInputChannels(environment, job.edge(id)))),
      );
    } else {
      this.input = this.source = new SourceInput(environment, vertex.input);
    }
    this.outputs = new StreamOutputs(environment, this.keyGroups);
    this.memory = environment.memory.lease();
    this.state = new StateMemory(environment.memory, job.memoryBudgetBytes);
    this.builds = new BuildSides(environment, this.memory, (edge) => task.inputs.find((input) => input.edge === edge)!);
  }

  get isSource(): boolean {
    return this.source !== null;
  }

  awakeMs(): number {
    const { input, credit } = this.environment.control.waitedMs;
    return performance.now() - this.startMs - input - credit;
  }

  obey(command: StreamCommand): void {
    if (command.kind === "start") this.start = command;
    else if (command.kind === "barrier") this.source?.inject(command);
    else if (command.kind === "checkpointed") this.checkpointed(command.checkpoint);
    else if (command.kind === "drain") this.source?.drain();
    else if (command.kind === "may-write") this.outputs.allowWriting();
    else if (command.kind === "close") this.isClosing = true;
    else this.outputs.hearFromClient(command);
    this.wake();
  }

  wake(): void {
    this.environment.control.wake();
  }

  /** Never rejects. */
  async run(): Promise<{ end: TaskEnd; metrics: TaskMetrics }> {
    const { control } = this.environment;
    wakers.add(this);
    const ticker = setInterval(() => {
      this.isTickDue = true;
      this.wake();
      // By then the wait that was just ended has been counted.
      queueMicrotask(() => this.reportFigures());
    }, TICK_MS);
    const end = await this.execute().then(
      () => FINISHED,
      (error) => control.endFor(error),
    );
    clearInterval(ticker);
    await this.close(end);
    this.reportFigures();
    wakers.delete(this);
    this.memory.release();
    this.state.lease.release();
    const metrics = {
      recordsIn: this.recordsIn + this.builds.records,
      recordsOut: this.outputs.records,
      busyMs: this.awakeMs(),
      backPressuredMs: control.waitedMs.credit,
      persistedBytes: 0,
      spilledBytes: 0,
      peakMemoryBytes: this.memory.peakBytes + this.state.lease.peakBytes + this.builds.keptBytes,
    };
    return { end, metrics };
  }

  private async execute(): Promise<void> {
    const { control } = this.environment;
    await this.open();
    while (!this.isClosing) {
      if (this.chain.satisfied && !this.isSilent) await this.advance(END_OF_TIME);
      if (this.isTickDue) await this.tick();
      const item = this.input.poll();
      if (!this.isReady) this.announceIfReady();
      if (item !== undefined) await this.take(item);
      else if (!this.isClosing) await control.sleep("input");
      await control.giveWay();
    }
  }

  private async open(): Promise<void> {
    const { vertex, services, control } = this.environment;
    const chainContext = this.chainContext();
    assert(services.createStreamChain !== undefined, "the slot can run streams");
    this.chain = await services.createStreamChain(vertex, chainContext);
    while (this.start === undefined) await control.sleep("input");
    const { writer, restored } = this.start;
    const { settings } = this.environment.job.graph;
    if (restored !== null) this.chain.restore(await readOperators(restored.directory, restored.operators, settings));
    const context: StreamContext = {
      ...slotContextOf(this.environment),
      signal: this.stopping.signal,
      count: (name, amount) => add(this.counters, name, amount),
    };
    await this.outputs.open(writer, context);
    await this.source?.open(restored?.source ?? null, context, chainContext);
  }

  private announceIfReady(): void {
    this.isReady = this.source?.isAssigned ?? true;
    if (this.isReady) this.environment.notify({ kind: "ready" });
  }

  private chainContext(): StreamChainContext {
    const { context } = this.environment.job;
    return {
      ...context,
      memory: this.memory,
      stateMemory: (uid) => this.state.leaseFor(uid),
      buildFrom: (edge, build) => this.builds.from(edge, build),
      keyGroups: this.keyGroups,
      nowMs: Date.now,
      countLate: (uid, rows) => {
        if (rows > 0 && !this.lateRows.has(uid)) context.warn(lateRowsWarning(uid));
        if (rows > 0) add(this.lateRows, uid, rows);
      },
    };
  }

  private async take(item: InputItem): Promise<void> {
    if (item.kind === "barrier") return this.checkpoint(item);
    if (this.isSilent) return;
    if (item.kind === "watermark") return this.advance(item.watermark);
    if (item.kind === "idleness") {
      this.outputs.broadcast(item);
      return this.outputs.drain();
    }
    this.recordsIn += item.batch.length;
    if (item.batch.length > 0) await this.emit(this.chain.process(item.batch, item.input));
  }

  private async tick(): Promise<void> {
    this.isTickDue = false;
    if (this.isSilent) return;
    this.source?.tick();
    await this.emit(this.chain.tick());
    if (this.chain.satisfied) await this.advance(END_OF_TIME);
  }

  private async advance(watermark: number): Promise<void> {
    await this.emit(this.chain.advance(watermark));
    const isEnd = watermark === END_OF_TIME;
    const leaving = isEnd ? END_OF_TIME : Math.min(watermark, this.chain.outputWatermark);
    if (leaving > this.sentWatermark) this.outputs.broadcast({ kind: "watermark", watermark: leaving });
    this.sentWatermark = Math.max(this.sentWatermark, leaving);
    if (isEnd) {
      this.fallSilent();
      this.environment.notify({ kind: "drained" });
    }
    await this.outputs.drain();
  }

  private async emit(batches: Iterable<Batch>): Promise<void> {
    for (const batch of batches) {
      if (batch.length > 0) await this.outputs.write(batch);
      await this.environment.control.giveWay();
    }
  }

  private async checkpoint(barrier: Barrier): Promise<void> {
    const { checkpoint, directory } = barrier;
    this.outputs.broadcast(barrier);
    if (barrier.isFinal) this.fallSilent();
    const source = this.source?.snapshot(checkpoint) ?? null;
    const storeState = directory === null ? null : this.stateWriter.snapshot(this.chain, checkpoint, directory);
    const prepared = await this.outputs.prepare();
    const store = async (): Promise<TaskState> => ({ source, operators: [], files: [], ...(await storeState?.()) });
    await this.environment.control.waitFor("credit", this.acknowledging);
    this.acknowledging = store()
      .catch(messageOf)
      .then((state) => this.environment.notify({ kind: "acknowledged", checkpoint, prepared, state }));
    await this.outputs.drain();
  }

  private checkpointed(checkpoint: number): void {
    this.stateWriter.checkpointed(checkpoint);
    this.source?.checkpointed(checkpoint);
  }

  private fallSilent(): void {
    this.isSilent = true;
    this.source?.halt();
  }

  /** Errors are dropped: either the task has failed already, or all that it wrote has been committed. */
  private async close({ kind }: TaskEnd): Promise<void> {
    const patience = new AbortController();
    const timeUp = delay(CLOSING_MS, undefined, { signal: patience.signal }).catch(() => undefined);
    if (kind === "finished") await Promise.race([this.source?.notified(), timeUp]);
    this.stopping.abort();
    await Promise.race([Promise.allSettled([this.outputs.close(), this.source?.close()]), timeUp]);
    patience.abort();
    await this.acknowledging;
  }

  private reportFigures(): void {
    const figures = {
      recordsRead: this.source === null ? 0 : this.recordsIn,
      recordsWritten: this.environment.vertex.sink === null ? 0 : this.outputs.records,
      lateRows: [...this.lateRows],
      counters: [...this.counters],
      source: this.source?.figures() ?? null,
    };
    const summary = JSON.stringify(figures);
    const atMs = performance.now();
    if (summary === this.reported.summary && atMs - this.reported.atMs < REPORT_MS) return;
    this.reported = { summary, atMs };
    this.environment.notify({ kind: "figures", figures: { ...figures, totals: this.totalsAt(atMs) } });
  }

  private totalsAt(nowMs: number): TaskTotals {
    const { input, credit } = this.environment.control.waitedMs;
    const idleMs = input - (this.isSource ? this.readerClock.workedWithin(input) : 0);
    const backPressuredMs = credit - this.outputs.sinkMs;
    const watermark = this.sentWatermark;
    return {
      recordsIn: this.recordsIn,
      recordsOut: this.outputs.records,
      busyMs: nowMs - this.startMs - idleMs - backPressuredMs,
      backPressuredMs,
      idleMs,
      watermark: watermark === NO_WATERMARK || watermark === END_OF_TIME ? null : watermark,
    };
  }
}

function add(totals: Map<string, number>, name: string, amount: number): void {
  totals.set(name, (totals.get(name) ?? 0) + amount);
}

function lateRowsWarning(uid: string): string {
  return (
    `Late rows are being dropped by '${uid}', because the watermark had passed them. ` +
    `To wait longer for them, give the table's WATERMARK a longer delay.`
  );
}
