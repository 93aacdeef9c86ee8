import { required } from "../../common/assert.js";
import { CancelledError, JobError, messageOf } from "../../common/errors.js";
import { startTimer } from "../../common/timer.js";
import { cancellationTimeout, type ChaosKind } from "../../options/runtime-options.js";
import { DEFAULT_SLOT_WAIT_MS, slotRequestTimeout } from "../../options/scaling-options.js";
import { conceal } from "../../options/variables.js";
import type { AnyJobGraph } from "../../planner/job-graph.js";
import type { ResultFile } from "../exchange/result-file.js";
import type { Attempt, AttemptId, JobOutcome, SchedulerCommand, SchedulerEvent, SlotId } from "../scheduler/events.js";
import { type RestartRules, Scheduler } from "../scheduler/scheduler.js";
import { buildTopology, type Topology } from "../scheduler/topology.js";
import type { TaskDescriptor, TaskError, TaskReport } from "../tasks/protocol.js";
import type { StreamNotice } from "../tasks/stream/stream-protocol.js";
import { Chaos } from "./chaos.js";
import type { JobResult, RunningJob, Submission } from "./cluster.js";
import { errorFor, isRetryable } from "./job-error.js";
import { JobHistory } from "./job-history.js";
import { JobOutputs } from "./job-outputs.js";
import { notify, withoutRepeats } from "./listeners.js";
import type { TaskManagerReport, TaskManagerRequest } from "./protocol.js";
import type { JobReport } from "./report.js";
import type { SlotHolder, SlotProvider } from "./resources/slot-holder.js";

export interface JobServices {
  readonly slots: SlotProvider;
  send(request: TaskManagerRequest): void;
  taskManagerOf?(slot: SlotId): string | undefined;
  /** The task manager that held it is gone. */
  isLost(file: Pick<ResultFile, "holder">): boolean;
}

/** What a stream needs to know of its tasks, and has to say about them. It is called from within the job's steps. */
export interface StreamSupervisor extends RestartRules {
  readonly completedCheckpoints: number;
  /** Its own, or each rescale would put off the next strike. */
  readonly chaos: Chaos | null;
  /** One whole region, whose earlier attempts have all stopped. */
  deployed(attempts: readonly Attempt[]): void;
  restarting(regions: readonly number[]): void;
  notice(attempt: Attempt, notice: StreamNotice): void;
  /** Chaos wants the process killed. */
  doom(): void;
}

/** Runs one job: it tells the scheduler what happens and carries out what the scheduler decides. */
export class JobMaster implements RunningJob, SlotHolder {
  readonly result: Promise<JobResult>;
  readonly outputs: JobOutputs;
  readonly patienceMs: number;
  readonly warn: (message: string) => void;
  private settle!: { resolve(result: JobResult): void; reject(error: Error): void };
  private readonly submittedMs = performance.now();
  private readonly nowMs = (): number => performance.now() - this.submittedMs;
  private readonly scheduler: Scheduler;
  private readonly history: JobHistory;
  private readonly chaos: Chaos | null;
  private readonly graceMs: number;
  private readonly deployed = new Map<AttemptId, Attempt>();
  private readonly running = new Set<Attempt>();
  /** Chosen by chaos, and yet to end. */
  private readonly struck = new Set<Attempt>();
  /** Some may have been given back. */
  private readonly granted = new Set<SlotId>();
  /** The first is being handled. Carrying out its commands may add more. */
  private readonly events: SchedulerEvent[] = [];
  private readonly restartTimers = new Set<NodeJS.Timeout>();
  private chaosTimer: NodeJS.Timeout | undefined;
  /** By slot, what to call when it is warm. */
  private readonly warming = new Map<SlotId, () => void>();
  private phase: "new" | "open" | "ended" = "new";
  /** Why it cancelled itself. */
  private starvation: JobError | undefined;
  /** One of its own steps threw, so the scheduler is asked nothing more. */
  private defect: JobError | undefined;
  private announced = "";
  private lastError: TaskError | undefined;

  constructor(
    private readonly id: number,
    private readonly graph: AnyJobGraph,
    private readonly submission: Submission,
    private readonly services: JobServices,
    private readonly topology: Topology = buildTopology(graph),
    private readonly stream?: StreamSupervisor,
  ) {
    this.warn = withoutRepeats(submission.onWarning);
    this.outputs = new JobOutputs(graph, this.topology, services);
    const { sizer } = this.outputs;
    const environment = { maxSlots: services.slots.maxSlots, nowMs: this.nowMs, random: Math.random, sizer };
    this.scheduler = new Scheduler(this.topology, graph.settings, { ...environment, restartRules: stream });
    this.history = new JobHistory(graph, this.topology, this.nowMs, sizer);
    this.chaos = stream === undefined ? Chaos.of(graph.settings) : stream.chaos;
    this.graceMs = cancellationTimeout.read(graph.settings);
    const usualPatienceMs = services.slots.maxSlots === Infinity ? DEFAULT_SLOT_WAIT_MS : Infinity;
    this.patienceMs = slotRequestTimeout.read(graph.settings) ?? usualPatienceMs;
    this.result = new Promise((resolve, reject) => (this.settle = { resolve, reject }));
  }

  /** Before `start`: has these slots load the job's code. It never rejects. */
  async warmUp(slots: readonly SlotId[]): Promise<void> {
    this.open();
    if (this.phase === "ended") return;
    const warm = slots.map((slot) => new Promise<void>((resolve) => this.warming.set(slot, resolve)));
    for (const slot of slots) this.services.send({ kind: "warm-up", job: this.id, slot });
    await Promise.all(warm);
  }

  start(): void {
    this.open();
    this.dispatch({ kind: "start" });
  }

  cancel(): void {
    this.dispatch({ kind: "cancel" });
  }

  report(): JobReport {
    return this.history.report();
  }

  waitingFor(): string | null {
    return this.services.slots.waitingFor?.(this) ?? null;
  }

  starve(message: string): void {
    this.starvation = new JobError(`${message} It gave up after '${slotRequestTimeout.key}'.`);
    this.cancel();
  }

  grant(slots: readonly SlotId[]): void {
    for (const slot of slots) this.granted.add(slot);
    this.dispatch({ kind: "slots-granted", slots });
  }

  isCurrent({ id }: Attempt): boolean {
    return this.defect === undefined && this.scheduler.isCurrent(id);
  }

  receive(report: TaskManagerReport["report"]): void {
    if (this.defect === undefined) return this.guarded(() => this.take(report));
    if (report.kind !== "ended" || !this.deployed.delete(report.attempt)) return;
    this.history.attemptEnded(report.attempt, "CANCELED", report.metrics);
    this.windDown();
  }

  private take(report: TaskManagerReport["report"]): void {
    switch (report.kind) {
      case "warm":
        return this.warming.get(report.slot)?.();
      case "running":
        this.running.add(required(this.deployed, report.attempt));
        return this.rehearse();
      case "warning":
        return this.warn(report.message);
      case "stream-notice":
        return this.stream?.notice(required(this.deployed, report.attempt), report.notice);
      case "ended":
        return this.dispatch(this.recordEnd(report));
    }
  }

  private open(): void {
    if (this.phase !== "new") return;
    this.phase = "open";
    const { id: job, graph, submission, outputs } = this;
    const descriptor = { job, graph, handles: submission.handles ?? {}, resultDirectory: outputs.directory.path };
    this.services.send({ kind: "open-job", descriptor });
  }

  private recordEnd({ attempt: id, end, metrics }: TaskReport & { kind: "ended" }): SchedulerEvent {
    const attempt = required(this.deployed, id);
    this.deployed.delete(id);
    this.running.delete(attempt);
    this.struck.delete(attempt);
    if (end.kind === "cancelled" || !this.scheduler.isCurrent(id)) {
      this.history.attemptEnded(id, "CANCELED", metrics);
      if (end.kind === "finished") this.outputs.deleteFilesOf(end.output);
      return { kind: "attempt-cancelled", attempt: id };
    }
    if (end.kind === "finished") {
      this.history.attemptEnded(id, "FINISHED", metrics);
      this.outputs.accept(attempt.task, end.output);
      this.rehearse();
      return { kind: "attempt-finished", attempt: id };
    }
    const error = (this.lastError = {
      ...end.error,
      message: conceal(end.error.message),
      stack: end.error.stack && conceal(end.error.stack),
    });
    this.history.attemptEnded(id, "FAILED", metrics);
    const lostResults = error.kind === "result" ? this.outputs.lostWith(error.path) : this.outputs.newlyLost();
    const failure = { retryable: isRetryable(error), injected: this.isInjected(error), lostResults };
    return { kind: "attempt-failed", attempt: id, failure };
  }

  private isInjected(error: TaskError): boolean {
    return error.kind === "result" ? this.outputs.wasSabotaged(error.path) : "injected" in error && error.injected;
  }

  private dispatch(event: SchedulerEvent): void {
    if (this.defect !== undefined || this.events.push(event) > 1) return;
    this.guarded(() => {
      for (; this.events.length > 0; this.events.shift()) {
        for (const command of this.scheduler.handle(this.events[0])) this.carryOut(command);
      }
      this.announceProgress();
    });
  }

  /** A step is called by a timer, a task manager's connection or another job. A throw must end none of those. */
  private guarded(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.defect = new JobError(`The job met an internal error: ${messageOf(error)}`, { cause: error });
      this.stopTasks([...this.deployed.values()]);
      this.windDown();
    }
  }

  /** After a defect, the slots go back together, once the last task has stopped. */
  private windDown(): void {
    const isIdle = this.deployed.size === 0;
    this.services.slots.declare(this, { total: 0, next: 0 }, isIdle ? [...this.granted] : []);
    if (isIdle) this.end({ kind: "cancelled" });
  }

  private announceProgress(): void {
    if (this.submission.onProgress === undefined) return;
    const { regions, tasks } = this.topology;
    const { spareTasks } = this.outputs.sizer;
    const totals = {
      regions: regions.length - spareTasks,
      tasks: tasks.length - spareTasks,
      failures: this.history.failureCount,
    };
    const progress = { ...totals, ...this.scheduler.counts };
    const summary = Object.values(progress).join();
    if (summary !== this.announced) notify(this.submission.onProgress, progress);
    this.announced = summary;
  }

  private carryOut(command: SchedulerCommand): void {
    const { services } = this;
    switch (command.kind) {
      case "declare":
        return services.slots.declare(this, command.need, command.returned);
      case "deploy":
        return this.deploy(command.attempts);
      case "deliver":
        for (const { id, slot, task } of command.attempts) {
          services.send({
            kind: "input-complete",
            slot,
            attempt: id,
            input: this.outputs.inputFor(task, command.group),
          });
        }
        return;
      case "cancel":
        return this.stopTasks(command.attempts);
      case "fail-over": {
        const error = this.lastError!;
        for (const region of command.restarts.keys()) {
          for (const task of this.topology.regions[region].tasks) this.outputs.retract(task);
        }
        this.stream?.restarting([...command.restarts.keys()]);
        return notify(this.submission.onFailure, this.history.failed(command, error, this.isInjected(error)));
      }
      case "start-timer": {
        const timer = startTimer(command.delayMs, () => {
          this.restartTimers.delete(timer);
          this.dispatch({ kind: "timer", timer: command.timer });
        });
        return void this.restartTimers.add(timer);
      }
      case "end":
        return this.end(command.outcome);
    }
  }

  private deploy(attempts: readonly Attempt[]): void {
    const tasks = attempts.map((attempt): TaskDescriptor => {
      const { id, task, number, slot } = attempt;
      const outside = task.inputs.filter((group) => group.inner?.region !== task.region);
      const inputs = outside.map((group) => this.outputs.inputFor(task, group));
      return { vertex: task.vertex, subtask: task.subtask, slot, attempt: id, attemptNumber: number, inputs };
    });
    for (const attempt of attempts) {
      this.deployed.set(attempt.id, attempt);
      this.history.attemptStarted(attempt, this.services.taskManagerOf?.(attempt.slot));
    }
    this.history.slotsInUse(this.scheduler.slotsInUse);
    // First, so that a fault that is due cannot miss even the shortest task.
    this.rehearse();
    this.services.send({ kind: "deploy", job: this.id, tasks });
    this.stream?.deployed(attempts);
  }

  private stopTasks(attempts: readonly Attempt[]): void {
    const slots = new Set(attempts.map(({ slot }) => slot));
    for (const slot of slots) this.services.send({ kind: "cancel", slot, graceMs: this.graceMs });
  }

  private end(outcome: JobOutcome): void {
    this.phase = "ended";
    for (const resolve of this.warming.values()) resolve();
    for (const timer of [...this.restartTimers, this.chaosTimer]) clearTimeout(timer);
    this.announceProgress();
    this.services.send({ kind: "close-job", job: this.id });
    if (outcome.kind === "finished") {
      this.history.ended("FINISHED");
      return this.settle.resolve(this.outputs.toResult());
    }
    const error = this.defect ?? this.starvation ?? errorFor(outcome, this.graph, this.lastError);
    if (error instanceof CancelledError) this.history.ended("CANCELED");
    else this.history.ended("FAILED", error.message);
    this.outputs.release();
    this.settle.reject(error);
  }

  private rehearse(): void {
    if (this.chaos === null || this.defect !== undefined) return;
    const nowMs = performance.now() - this.chaos.startMs;
    const progress = this.scheduler.counts.finishedTasks + (this.stream?.completedCheckpoints ?? 0);
    const nextMs = this.chaos.strike(nowMs, progress, (kind) => this.victimsOf(kind));
    clearTimeout(this.chaosTimer);
    if (nextMs < Infinity) this.chaosTimer = startTimer(nextMs - nowMs, () => this.rehearse());
  }

  private victimsOf(kind: ChaosKind): (() => void)[] {
    if (kind === "result") return this.outputs.sabotages((task) => this.scheduler.hasStarted(task.region));
    if (kind === "process") return this.stream === undefined ? [] : [() => this.stream?.doom()];
    const doomedRegions = new Set([...this.struck].map(({ task }) => task.region));
    return [...(kind === "task" ? this.deployed.values() : this.running)]
      .filter(({ id, task }) => this.scheduler.isCurrent(id) && !doomedRegions.has(task.region))
      .map((attempt) => () => {
        const { id, slot } = attempt;
        this.struck.add(attempt);
        this.services.send(kind === "task" ? { kind: "inject-fault", slot, attempt: id } : { kind: "kill-slot", slot });
      });
  }
}
