import { CancelledError, JobError, SqlError } from "../../../common/errors.js";
import { startTimer } from "../../../common/timer.js";
import { checkpointing } from "../../../options/runtime-options.js";
import { type SchedulerKind, schedulerOf } from "../../../options/scaling-options.js";
import { type StreamJobGraph, streamVerticesOf } from "../../../planner/job-graph.js";
import { withParallelism } from "../../../planner/stream/with-parallelism.js";
import type { SlotId } from "../../scheduler/events.js";
import {
  AdaptiveScheduler,
  type Rescale,
  type ScalingCommand,
  type ScalingEvent,
} from "../adaptive/adaptive-scheduler.js";
import { type Choices, choicesOf, isSameScale, type Scale } from "../adaptive/choices.js";
import { initialRequirements, withChanges } from "../adaptive/requirements.js";
import { timingOf } from "../adaptive/scaling-rules.js";
import type { JobReport } from "../report.js";
import type { ResourceManager } from "../resources/resource-manager.js";
import { MAX_THREADS, type StreamHolder } from "../resources/slot-holder.js";
import type { Requirements, StreamStatus } from "../stream-controls.js";
import { RunHistory } from "./run-history.js";
import { StreamLayout } from "./stream-layout.js";
import { type RunContext, StreamRun } from "./stream-run.js";

/** A rescale goes ahead after this, however cold its threads are. */
const WARMING_MS = 10_000;

const PHASES = {
  waiting: "waiting",
  executing: "running",
  preparing: "rescaling",
  suspending: "rescaling",
  abandoning: "restarting",
  ended: "ended",
} as const;

export interface ScalingHost extends RunContext {
  readonly requirements?: Requirements;
  fail(error: unknown): void;
  warn(message: string): void;
}

interface Staged {
  readonly run: StreamRun;
  readonly scale: Scale;
  readonly createdMs: number;
}

/** Tells the adaptive scheduler what happens, and carries out what it decides: one run of the tasks after another. */
export class StreamScaling implements StreamHolder {
  readonly history: RunHistory;
  requirements: Requirements;
  /** Of the latest run. */
  graph: StreamJobGraph;
  private readonly kind: SchedulerKind;
  private readonly resources: ResourceManager;
  private readonly scheduler: AdaptiveScheduler;
  private readonly obstacle: string | null;
  private readonly waitTimeoutMs: number;
  private choices: Choices;
  private current: Staged | null = null;
  private prepared: Staged | null = null;
  private stopped: Promise<unknown> = Promise.resolve();
  /** `null` until the resource manager has answered. */
  private offered: number | null = null;
  /** What the resource manager has said since the scheduler was last told. */
  private news: { hasLost: boolean } | null = null;
  private pausedAtMs = 0;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  /** Throws if the job can never fit. */
  constructor(
    private readonly planned: StreamJobGraph,
    private readonly host: ScalingHost,
  ) {
    this.resources = host.services.resources;
    this.graph = planned;
    this.history = new RunHistory(planned);
    this.obstacle = obstacleToRescaling(planned, host.checkpoints.folder !== null);
    const kind = schedulerOf(planned.settings);
    // A job that could never give slots back must not take them all.
    this.kind = kind === "reactive" && this.obstacle !== null ? "adaptive" : kind;
    this.requirements = withChanges(planned, initialRequirements(planned, this.kind), host.requirements ?? new Map());
    this.choices = choicesOf(planned, this.requirements);
    const problem = tooFewSlots(this.choices.least.slots, this.resources.maxSlots);
    if (problem !== null) throw new JobError(problem);
    const timing = timingOf(planned.settings, this.resources.maxSlots === Infinity);
    this.waitTimeoutMs = timing.waitTimeoutMs;
    const rules = { ...timing, canRescale: this.obstacle === null };
    this.scheduler = new AdaptiveScheduler(this.choices, rules, () => performance.now());
  }

  get run(): StreamRun | undefined {
    return this.current?.run;
  }

  start(): void {
    if (this.kind !== schedulerOf(this.planned.settings)) this.host.warn(`The job is not reactive: ${this.obstacle}.`);
    this.dispatch({ kind: "clock" });
  }

  /** Resolves once every task has stopped. Telling them to is up to the caller. */
  async close(): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.discardPrepared();
    await this.stopped;
    this.resources.endStream(this);
  }

  require(changes: Requirements, reason: string): void {
    if (this.isClosed) throw new SqlError("The job has ended.");
    const requirements = withChanges(this.planned, this.requirements, changes);
    const choices = choicesOf(this.planned, requirements);
    const problem = tooFewSlots(choices.least.slots, this.resources.maxSlots);
    if (problem !== null) throw new SqlError(problem);
    if (this.obstacle !== null && this.current !== null && !isSameScale(choices.most, this.current.scale)) {
      throw new SqlError(`The job cannot rescale: ${this.obstacle}.`);
    }
    [this.requirements, this.choices] = [requirements, choices];
    this.dispatch({ kind: "require", choices, reason });
  }

  status(): StreamStatus {
    const phase = this.isClosed ? "ended" : PHASES[this.scheduler.phase];
    const [slots, wantedSlots] = [this.current?.scale.slots ?? 0, this.choices.most.slots];
    return { phase, scheduler: this.kind, waitingFor: this.isClosed ? null : this.shortage(), slots, wantedSlots };
  }

  /** What the client should hear about the slots that the job lacks. */
  get warning(): string | null {
    const { least, most } = this.choices;
    const isComing = this.resources.willProvide((this.current === null ? least : most).slots);
    return this.isClosed || (isComing && (this.current === null || this.obstacle === null)) ? null : this.shortage();
  }

  report(): JobReport {
    const report = this.history.report(this.run?.master.report(), this.current?.createdMs ?? 0);
    return { ...report, slotsNeeded: this.choices.least.slots };
  }

  offer(slots: number): void {
    this.offered = slots;
    this.note(false);
  }

  revoke(slots: readonly SlotId[]): void {
    this.run?.slots.revoke(slots);
    this.note(true);
  }

  private shortage(): string | null {
    const { least, most } = this.choices;
    const slots = this.current?.scale.slots;
    if (this.offered === null) return null;
    if (slots === undefined) return this.offered < least.slots ? this.resources.explainWait(least.slots) : null;
    if (slots >= most.slots || (this.kind === "reactive" && slots >= least.slots)) return null;
    const start = `The job runs on ${slots} of the ${most.slots} slots that it wants`;
    if (this.obstacle !== null) return `${start}, and cannot rescale: ${this.obstacle}.`;
    return this.offered < most.slots ? `${start}, and waits for more.` : null;
  }

  /** Later, so that the failures of the tasks on a lost task manager are on record before the job is restarted. */
  private note(hasLost: boolean): void {
    if (this.news === null) queueMicrotask(() => this.catchUp());
    this.news = { hasLost: hasLost || this.news?.hasLost === true };
  }

  private catchUp(): void {
    while (this.news !== null) {
      const { hasLost } = this.news;
      this.news = null;
      this.handle({ kind: "offer", slots: this.offered ?? 0, hasLost });
    }
  }

  private dispatch(event: ScalingEvent): void {
    this.catchUp();
    this.handle(event);
  }

  private handle(event: ScalingEvent): void {
    if (this.isClosed) return;
    try {
      for (const command of this.scheduler.handle(event)) this.carryOut(command);
    } catch (error) {
      // It may have been called by a timer, where a throw would end every job in the process.
      return this.host.fail(error);
    }
    clearTimeout(this.timer);
    const delayMs = this.scheduler.wakeMs - performance.now();
    if (delayMs < Infinity) this.timer = startTimer(Math.max(0, delayMs), () => this.dispatch({ kind: "clock" }));
  }

  private carryOut(command: ScalingCommand): void {
    const { resources, host } = this;
    switch (command.kind) {
      case "declare":
        return resources.declareStream(this, { ...command.need, isReactive: this.kind === "reactive" });
      case "prepare":
        return this.warm((this.prepared = this.stage(command.scale)));
      case "discard-prepared":
        return this.discardPrepared();
      case "suspend":
        this.pausedAtMs = this.history.nowMs;
        host.rows.unblock();
        return host.checkpoints.dispatch({ kind: "rescale" });
      case "abandon":
        this.pausedAtMs = this.history.nowMs;
        this.run?.close(false);
        return host.checkpoints.restartingAll();
      case "replace-lost": {
        const { run } = this.current!;
        run.slots.replaceLost([...resources.acquire(this, run.layout.slotSizes, run.slots.sizes).values()].flat());
        return resources.keepOnly(this, run.slots.all);
      }
      case "start":
        return this.begin(this.prepared ?? this.stage(command.scale), command.rescale);
      case "give-up": {
        const problem = resources.explainWait(this.choices.least.slots);
        return host.fail(new JobError(`${problem} It gave up after ${this.waitTimeoutMs} ms.`));
      }
    }
  }

  private stage(scale: Scale): Staged {
    const layout = new StreamLayout(withParallelism(this.planned, scale.parallelism));
    const slots = this.resources.acquire(this, layout.slotSizes, this.run?.slots.sizes);
    return { scale, createdMs: this.history.nowMs, run: new StreamRun(layout, slots, this.host) };
  }

  private warm(staged: Staged): void {
    const proceed = (): void => {
      clearTimeout(patience);
      this.catchUp();
      if (this.prepared === staged) this.handle({ kind: "prepared" });
    };
    const patience = startTimer(WARMING_MS, proceed).unref();
    void staged.run.master.warmUp([...staged.run.slots.all]).then(proceed);
  }

  private discardPrepared(): void {
    this.prepared?.run.master.result.catch(() => undefined);
    this.prepared?.run.master.cancel();
    this.prepared = null;
  }

  private begin(staged: Staged, rescale: Rescale | null): void {
    const { run, scale } = staged;
    [this.current, this.prepared, this.graph] = [staged, null, run.layout.graph];
    if (rescale !== null) run.onReady = this.history.rescaled(rescale, scale, this.pausedAtMs);
    this.host.monitor.rescaled(run.layout);
    this.host.checkpoints.adopt(run.layout);
    this.stopped = this.follow(staged);
    run.master.start();
  }

  private async follow({ run, createdMs }: Staged): Promise<void> {
    const { host } = this;
    await run.master.result.catch((error: unknown) => {
      const isHarmless = run.closing === "orderly" || (run.closing === "abrupt" && error instanceof CancelledError);
      if (!isHarmless) host.fail(error);
    });
    if (run.closing === "abrupt" && run.objection !== undefined && !this.isClosed) {
      host.fail(new JobError(`The job had to restart on other slots, but gave up because ${run.objection}.`));
    }
    if (!this.isClosed) await host.checkpoints.retire();
    this.history.ended(run.master.report(), createdMs);
    this.catchUp();
    this.current = null;
    if (this.isClosed) return;
    host.monitor.restarting(run.layout.tasks.map(({ id }) => id));
    host.rows.limit();
    this.resources.keepOnly(this, this.prepared?.run.slots.all ?? new Set());
    this.dispatch({ kind: "stopped" });
  }
}

function tooFewSlots(needed: number, available: number): string | null {
  if (needed <= available) return null;
  return (
    `The stream needs ${needed} slots, since all of its tasks run at once, but only ${available} ` +
    `${available === 1 ? "is" : "are"} available. ` +
    `${needed > MAX_THREADS ? "Lower" : `Allow ${needed} slots, or lower`} the parallelism.`
  );
}

function obstacleToRescaling(graph: StreamJobGraph, hasCheckpoints: boolean): string | null {
  for (const { input } of streamVerticesOf(graph)) {
    if (input.kind === "stream-source" && !input.replayable) return `'${input.identity.uid}' cannot be read again`;
  }
  return hasCheckpoints ? null : `it takes no checkpoints. An INSERT does once '${checkpointing.directory.key}' is set`;
}
