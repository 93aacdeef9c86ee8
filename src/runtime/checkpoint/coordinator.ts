import type { TaskId } from "../scheduler/topology.js";

export interface CheckpointPlan {
  readonly tasks: number;
  /** The job is finished once these are drained. */
  readonly sinkTasks: readonly TaskId[];
  readonly firstId: number;
  /** `Infinity` for a job that takes only the checkpoints that it is asked for, and a final one. */
  readonly intervalMs: number;
  readonly minPauseMs: number;
  readonly timeoutMs: number;
}

/** Why a checkpoint is taken. No rows follow one that is to `rescale`, `stop` or `finish`. */
export type Purpose = "periodic" | "savepoint" | "rescale" | "stop" | "finish";

export interface Round {
  readonly id: number;
  readonly purpose: Purpose;
  readonly startMs: number;
}

export type CoordinatorEvent =
  | { readonly kind: "started"; readonly tasks: readonly TaskId[] }
  /** They will start again from the latest checkpoint. */
  | { readonly kind: "restarting"; readonly tasks: readonly TaskId[] }
  | { readonly kind: "drained"; readonly task: TaskId }
  | { readonly kind: "acknowledged"; readonly task: TaskId; readonly id: number }
  | { readonly kind: "declined"; readonly id: number; readonly reason: string }
  /** What `complete` asked for has been done. */
  | { readonly kind: "committed" }
  | { readonly kind: "savepoint" }
  /** Someone wants the next periodic checkpoint now. */
  | { readonly kind: "request" }
  | { readonly kind: "rescale" }
  /** The tasks have stopped, no checkpoint is open, and these tasks will take their place. */
  | ({ readonly kind: "replaced" } & Pick<CheckpointPlan, "tasks" | "sinkTasks">)
  | { readonly kind: "stop" }
  | { readonly kind: "clock" };

export type CoordinatorCommand =
  | { readonly kind: "trigger"; readonly round: Round }
  /** Store the checkpoint and commit what it holds. */
  | { readonly kind: "complete"; readonly round: Round }
  /** `isExpected` if a failure, which is reported anyway, is the cause. */
  | { readonly kind: "abort"; readonly round: Round; readonly reason: string; readonly isExpected: boolean }
  /** The tasks are to be replaced. Unless `isOrderly`, they may have gone past the latest checkpoint. */
  | { readonly kind: "suspend"; readonly isOrderly: boolean }
  /** The last command. Unless `isOrderly`, some tasks are not running, and the rest must be cancelled. */
  | { readonly kind: "end"; readonly outcome: "finished" | "stopped"; readonly isOrderly: boolean }
  /** Also the last command. */
  | { readonly kind: "fail"; readonly reason: string };

export function isFinal({ purpose }: Round): boolean {
  return purpose === "rescale" || purpose === "stop" || purpose === "finish";
}

/** Decides when checkpoints are taken, one at a time. Events go in and commands come out; it has no other effect. */
export class CheckpointCoordinator {
  private readonly running = new Set<TaskId>();
  private readonly drained = new Set<TaskId>();
  private readonly acknowledged = new Set<TaskId>();
  private round: Round | null = null;
  private isCompleting = false;
  private nextId: number;
  /** The first is due at once, to pin down where the sources start. */
  private dueMs: number;
  private savepoints = 0;
  private isRequested = false;
  private isRescaling = false;
  private isStopping = false;
  private isRecovering = false;
  private isEnded = false;
  private commands: CoordinatorCommand[] = [];

  constructor(
    private plan: CheckpointPlan,
    private readonly nowMs: () => number,
  ) {
    this.nextId = plan.firstId;
    this.dueMs = plan.intervalMs === Infinity ? Infinity : nowMs();
  }

  /** When to send `clock`, unless something else happens first. */
  get wakeMs(): number {
    if (this.isEnded || this.isCompleting || !this.isWhole) return Infinity;
    return this.round === null ? this.dueMs : this.round.startMs + this.plan.timeoutMs;
  }

  private get isWhole(): boolean {
    return this.running.size === this.plan.tasks;
  }

  handle(event: CoordinatorEvent): CoordinatorCommand[] {
    this.commands = [];
    if (!this.isEnded) this.apply(event);
    if (!this.isEnded && this.round === null) this.proceed();
    return this.commands;
  }

  private apply(event: CoordinatorEvent): void {
    const open = this.isCompleting ? null : this.round;
    switch (event.kind) {
      case "started":
        for (const task of event.tasks) this.running.add(task);
        this.isRecovering &&= !this.isWhole;
        return;
      case "restarting":
        for (const task of event.tasks) for (const set of [this.running, this.drained]) set.delete(task);
        this.isRecovering ||= event.tasks.length > 0;
        if (open !== null && !this.isWhole) this.abort(open, "a task failed", true);
        return;
      case "drained":
        return void this.drained.add(event.task);
      case "acknowledged":
        if (open?.id !== event.id || this.acknowledged.add(event.task).size < this.plan.tasks) return;
        this.isCompleting = true;
        return void this.commands.push({ kind: "complete", round: open });
      case "declined":
        return open?.id === event.id ? this.abort(open, event.reason, false) : undefined;
      case "committed": {
        const round = this.round!;
        this.closeRound(round);
        if (round.purpose === "rescale") return this.suspend(this.isWhole);
        return isFinal(round) ? this.end(round.purpose === "finish" ? "finished" : "stopped", this.isWhole) : undefined;
      }
      case "savepoint":
        return void this.savepoints++;
      case "request":
        this.isRequested = true;
        return;
      case "rescale":
        this.isRescaling = true;
        return;
      case "replaced":
        this.plan = { ...this.plan, tasks: event.tasks, sinkTasks: event.sinkTasks };
        this.isRescaling = this.isRecovering = false;
        return;
      case "stop":
        this.isStopping = true;
        return;
      case "clock":
        if (open === null || this.nowMs() < this.wakeMs) return;
        return this.abort(open, `it took longer than ${this.plan.timeoutMs} ms`, false);
    }
  }

  private proceed(): void {
    if (!this.isWhole) {
      // A recovery may take minutes, and the latest checkpoint is as good a place to stop at.
      if (this.isStopping && (this.isRecovering || this.running.size === 0)) this.end("stopped", false);
      else if (this.isRescaling && this.isRecovering) this.suspend(false);
      return;
    }
    const purpose = this.nextPurpose();
    if (purpose === null) return;
    if (purpose === "savepoint") this.savepoints--;
    this.isRequested = false;
    this.acknowledged.clear();
    this.round = { id: this.nextId++, purpose, startMs: this.nowMs() };
    this.commands.push({ kind: "trigger", round: this.round });
  }

  private nextPurpose(): Purpose | null {
    if (this.savepoints > 0) return "savepoint";
    if (this.plan.sinkTasks.every((task) => this.drained.has(task))) return "finish";
    if (this.isStopping) return "stop";
    if (this.isRescaling) return "rescale";
    return this.isRequested || this.nowMs() >= this.dueMs ? "periodic" : null;
  }

  private abort(round: Round, reason: string, isExpected: boolean): void {
    this.closeRound(round);
    this.commands.push({ kind: "abort", round, reason, isExpected });
    if (isExpected || !isFinal(round)) return;
    // The sources have fallen silent, so the way on is from the checkpoint before.
    if (round.purpose === "rescale") return this.suspend(false);
    this.isEnded = true;
    this.commands.push({ kind: "fail", reason });
  }

  private closeRound({ startMs }: Round): void {
    this.round = null;
    this.isCompleting = false;
    this.dueMs = Math.max(startMs + this.plan.intervalMs, this.nowMs() + this.plan.minPauseMs);
  }

  private suspend(isOrderly: boolean): void {
    this.isRescaling = false;
    for (const set of [this.running, this.drained]) set.clear();
    this.commands.push({ kind: "suspend", isOrderly });
  }

  private end(outcome: "finished" | "stopped", isOrderly: boolean): void {
    this.isEnded = true;
    this.commands.push({ kind: "end", outcome, isOrderly });
  }
}
