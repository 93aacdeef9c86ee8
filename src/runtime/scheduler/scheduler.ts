import { assert, required } from "../../common/assert.js";
import type { Settings } from "../../options/option.js";
import { failoverStrategy } from "../../options/runtime-options.js";
import { slotsNeeded } from "../../planner/regions.js";
import type { Attempt, AttemptId, Failure, JobOutcome, SchedulerCommand, SchedulerEvent, SlotId } from "./events.js";
import { FAILOVER_STRATEGIES, type FailoverStrategy, type RestartRule } from "./failover.js";
import type { Random } from "./random.js";
import { ReadyQueue } from "./ready-queue.js";
import { createRestartStrategy, type RestartDecision, type RestartStrategy } from "./restart-strategy.js";
import { SlotLedger } from "./slot-ledger.js";
import type { StageSizer } from "./stage-sizer.js";
import type { ResultGroup, Task, TaskId, TaskRegion, Topology } from "./topology.js";

export interface SchedulerEnvironment {
  /** The most slots that the job could ever be granted. */
  readonly maxSlots: number;
  readonly nowMs: () => number;
  readonly random: Random;
  readonly restartRules?: RestartRules;
  readonly sizer?: Pick<StageSizer, "decide" | "isNeeded">;
}

/** What a stream adds to the rules for restarts. */
export interface RestartRules {
  /** Its own, since it outlives the schedulers of a stream that is rescaled. */
  readonly strategy?: RestartStrategy;
  /** Why this region cannot run again, completing "The job gave up because …". */
  objectionTo(region: number): string | undefined;
}

/**
 * ```text
 * waiting ──► running ──► finished
 *    ▲           │           │
 *    └───────────┴───────────┘ failover
 * ```
 *
 * A waiting region is ready when its earlier attempts have stopped, its restart delay is over and the blocking inputs
 * from outside it are finished. Ready regions start in the order in which they became so. One that the size of those
 * inputs makes needless is skipped instead, and stays so.
 */
interface RegionState {
  readonly region: TaskRegion;
  phase: "waiting" | "running" | "finished" | "skipped";
  runs: number;
  /** Those that have not stopped. Unless the region is running, they have been cancelled. */
  readonly attempts: Map<TaskId, Attempt>;
  delayed: boolean;
  /** So many of its first inputs are known to be complete, and are not looked at again. */
  completeInputs: number;
}

/** Decides what runs where and what restarts. Events go in and commands come out; it has no other effect. */
export class Scheduler {
  private readonly regions: readonly RegionState[];
  private readonly ready = new ReadyQueue<RegionState>();
  private readySlots = 0;
  private readonly attempts = new Map<AttemptId, Attempt>();
  private readonly finished = new Set<TaskId>();
  private readonly lostResults = new Set<TaskId>();
  private readonly unfinishedProducers: number[];
  private readonly delayedByTimer = new Map<number, readonly RegionState[]>();
  private readonly slots = new SlotLedger();
  private readonly failover: FailoverStrategy;
  private readonly restartStrategy: RestartStrategy;
  private finishedRegions = 0;
  private skippedRegions = 0;
  private nextAttempt = 0;
  private nextTimer = 0;
  /** Set as soon as it is known. The job ends once its attempts have stopped. */
  private outcome: JobOutcome | null = null;
  private ended = false;
  private commands: SchedulerCommand[] = [];

  constructor(
    private readonly topology: Topology,
    settings: Settings,
    private readonly environment: SchedulerEnvironment,
  ) {
    this.failover = FAILOVER_STRATEGIES[failoverStrategy.read(settings)];
    const { restartRules, random } = environment;
    this.restartStrategy = restartRules?.strategy ?? createRestartStrategy(settings, random);
    this.unfinishedProducers = topology.groups.map((group) => group.producers.length);
    this.regions = topology.regions.map((region) => ({
      region,
      phase: "waiting",
      runs: 0,
      attempts: new Map(),
      delayed: false,
      completeInputs: 0,
    }));
  }

  get counts(): { finishedRegions: number; runningTasks: number; finishedTasks: number } {
    const { finishedRegions, attempts, finished } = this;
    return { finishedRegions, runningTasks: attempts.size, finishedTasks: finished.size };
  }

  get slotsInUse(): number {
    return this.slots.inUse;
  }

  hasStarted(region: number): boolean {
    return this.regions[region].phase !== "waiting";
  }

  /** The attempt is running and has not been cancelled, so what it reports matters. */
  isCurrent(id: AttemptId): boolean {
    const attempt = this.attempts.get(id);
    return attempt !== undefined && this.regions[attempt.task.region].phase === "running";
  }

  handle(event: SchedulerEvent): SchedulerCommand[] {
    this.commands = [];
    this.apply(event);
    this.startReadyRegions();
    const declaration = this.slots.settle(this.readySlots, this.ready.first?.region.slotGroups ?? []);
    if (declaration !== null) this.commands.push(declaration);
    if (this.finishedRegions + this.skippedRegions === this.regions.length) this.outcome ??= { kind: "finished" };
    if (this.outcome !== null && this.attempts.size === 0 && !this.ended) {
      this.ended = true;
      this.commands.push({ kind: "end", outcome: this.outcome });
    }
    return this.commands;
  }

  private apply(event: SchedulerEvent): void {
    switch (event.kind) {
      case "start":
        return this.start();
      case "slots-granted":
        return this.slots.accept(event.slots);
      case "cancel":
        return this.stopJob({ kind: "cancelled" });
      case "timer":
        return this.endDelay(event.timer);
      default: {
        const attempt = required(this.attempts, event.attempt);
        const region = this.regions[attempt.task.region];
        this.attempts.delete(attempt.id);
        region.attempts.delete(attempt.task.id);
        this.slots.vacate(attempt.slot);
        if (region.phase !== "running") return this.review(region);
        assert(event.kind !== "attempt-cancelled", "only a cancelled attempt stops early");
        return event.kind === "attempt-finished" ? this.finish(attempt.task) : this.fail(attempt, event.failure);
      }
    }
  }

  private start(): void {
    const needed = slotsNeeded(this.topology.regions);
    const available = this.environment.maxSlots;
    if (needed > available) this.stopJob({ kind: "too-few-slots", needed, available });
    for (const region of this.regions) this.review(region);
  }

  /** Puts a region into the ready queue or takes it out, as its state demands. */
  private review(state: RegionState): void {
    const { region } = state;
    const isIdle = state.phase === "waiting" && state.attempts.size === 0 && !state.delayed;
    const isReady = this.outcome === null && isIdle && this.hasInputs(state);
    if (isReady === this.ready.has(state)) return;
    if (isReady && !this.isNeeded(region)) return this.skip(state);
    if (isReady) this.ready.add(state);
    else this.ready.delete(state);
    this.readySlots += isReady ? region.slots : -region.slots;
  }

  private hasInputs(state: RegionState): boolean {
    const { region } = state;
    for (; state.completeInputs < region.inputs.length; state.completeInputs++) {
      const { id, inner } = region.inputs[state.completeInputs];
      if (this.unfinishedProducers[id] !== (inner?.region === region.id ? inner.producers : 0)) return false;
    }
    return true;
  }

  /** The task of an adaptive vertex is a region by itself. */
  private isNeeded({ tasks: [task] }: TaskRegion): boolean {
    const { sizer } = this.environment;
    sizer?.decide(task.vertex);
    return sizer?.isNeeded(task) ?? true;
  }

  private skip(state: RegionState): void {
    state.phase = "skipped";
    this.skippedRegions++;
    for (const task of state.region.tasks) this.publish(task);
  }

  private startReadyRegions(): void {
    for (let state = this.ready.first; state !== undefined; state = this.ready.first) {
      const slots = this.slots.take(state.region.slots);
      if (slots === null) return;
      this.deploy(state, slots);
    }
  }

  private deploy(state: RegionState, slots: readonly SlotId[]): void {
    for (const task of state.region.tasks) {
      const attempt = { id: this.nextAttempt++, task, number: state.runs, slot: slots[task.slot] };
      this.attempts.set(attempt.id, attempt);
      state.attempts.set(task.id, attempt);
      this.slots.occupy(attempt.slot);
    }
    state.phase = "running";
    state.runs++;
    this.review(state);
    this.commands.push({ kind: "deploy", attempts: [...state.attempts.values()] });
  }

  private finish(task: Task): void {
    const state = this.regions[task.region];
    this.finished.add(task.id);
    if (state.attempts.size === 0) {
      state.phase = "finished";
      this.finishedRegions++;
    }
    this.publish(task);
  }

  private publish(task: Task): void {
    for (const group of task.outputs) {
      const unfinished = --this.unfinishedProducers[group.id];
      if (unfinished === 0 || unfinished === group.inner?.producers) this.reviewConsumers(group);
      if (unfinished > 0 || group.inner === null) continue;
      const running = this.regions[group.inner.region].attempts;
      const attempts = group.consumers.flatMap(({ id }) => running.get(id) ?? []);
      this.commands.push({ kind: "deliver", group, attempts });
    }
  }

  private reviewConsumers(group: ResultGroup): void {
    for (const consumer of group.consumers) this.review(this.regions[consumer.region]);
  }

  private fail(attempt: Attempt, { retryable, injected, lostResults }: Failure): void {
    const culprit = lostResults.at(0) ?? attempt.task.id;
    const decision: RestartDecision = retryable
      ? this.restartStrategy({ atMs: this.environment.nowMs(), culprit, injected })
      : { kind: "give-up", reason: "running it again cannot help" };
    if (decision.kind === "give-up") return this.giveUp(attempt, decision.reason);
    for (const task of lostResults) if (this.finished.has(task)) this.lostResults.add(task);
    const restarts = this.failover({
      topology: this.topology,
      failedRegion: attempt.task.region,
      lostResults: this.lostResults,
      hasStarted: (region) => this.hasStarted(region) && this.regions[region].phase !== "skipped",
    });
    for (const region of restarts.keys()) {
      const objection = this.environment.restartRules?.objectionTo(region);
      if (objection !== undefined) return this.giveUp(attempt, objection);
    }
    this.commands.push({ kind: "fail-over", attempt, decision, restarts });
    const regions = [...restarts.keys()].sort((a, b) => a - b).map((id) => this.regions[id]);
    this.restart(regions, decision.delayMs);
  }

  private giveUp(attempt: Attempt, reason: string): void {
    const restarts = new Map<number, RestartRule>();
    this.commands.push({ kind: "fail-over", attempt, decision: { kind: "give-up", reason }, restarts });
    this.stopJob({ kind: "failed", attempt, reason });
  }

  private restart(regions: readonly RegionState[], delayMs: number): void {
    const reopened = new Set<ResultGroup>();
    for (const state of regions) {
      if (state.phase === "finished") this.finishedRegions--;
      this.cancel(state);
      state.delayed = delayMs > 0;
      for (const task of state.region.tasks) {
        if (!this.finished.delete(task.id)) continue;
        this.lostResults.delete(task.id);
        for (const group of task.outputs) {
          this.unfinishedProducers[group.id]++;
          reopened.add(group);
        }
      }
    }
    for (const { consumers } of reopened) for (const { region } of consumers) this.regions[region].completeInputs = 0;
    for (const group of reopened) this.reviewConsumers(group);
    for (const state of regions) this.review(state);
    if (delayMs === 0) return;
    const timer = this.nextTimer++;
    this.delayedByTimer.set(timer, regions);
    this.commands.push({ kind: "start-timer", timer, delayMs });
  }

  private endDelay(timer: number): void {
    for (const state of required(this.delayedByTimer, timer)) {
      state.delayed = false;
      this.review(state);
    }
    this.delayedByTimer.delete(timer);
  }

  private cancel(state: RegionState): void {
    if (state.attempts.size > 0) this.commands.push({ kind: "cancel", attempts: [...state.attempts.values()] });
    state.phase = "waiting";
  }

  private stopJob(outcome: JobOutcome): void {
    if (this.outcome !== null) return;
    this.outcome = outcome;
    for (const state of this.regions) {
      if (state.phase === "running") this.cancel(state);
      this.review(state);
    }
  }
}
