import { required } from "../../../common/assert.js";
import { JobError, SqlError } from "../../../common/errors.js";
import { asSentence } from "../../../common/sentences.js";
import { startTimer } from "../../../common/timer.js";
import type { StreamSink, WriterId } from "../../../connectors/stream-connector.js";
import { type CheckpointStep, checkpointing } from "../../../options/runtime-options.js";
import { streamVerticesOf } from "../../../planner/job-graph.js";
import { cannotKeepCheckpoints, type CheckpointStore } from "../../checkpoint/checkpoint-store.js";
import { Committer } from "../../checkpoint/committer.js";
import {
  CheckpointCoordinator,
  type CheckpointPlan,
  type CoordinatorCommand,
  type CoordinatorEvent,
  isFinal,
  type Round,
} from "../../checkpoint/coordinator.js";
import { FailureTolerance } from "../../checkpoint/failure-tolerance.js";
import { fitState } from "../../checkpoint/fit-state.js";
import { assemble, sharesOf } from "../../checkpoint/graph-state.js";
import { type PreparedValue, writerJobOf } from "../../checkpoint/sink-ledger.js";
import type { StoredCheckpoint, TaskState } from "../../checkpoint/stored-state.js";
import type { Attempt } from "../../scheduler/events.js";
import type { Task, TaskId } from "../../scheduler/topology.js";
import type { Acknowledgement, RestoredTask, StreamCommand } from "../../tasks/stream/stream-protocol.js";
import type { StreamResult, StreamSubmission } from "../cluster.js";
import type { CheckpointReport } from "../report.js";
import { CheckpointLog } from "./checkpoint-log.js";
import { checkpointError, type CheckpointRequest, savepointError, SavepointRequest } from "./checkpoint-requests.js";
import type { StreamLayout } from "./stream-layout.js";

const ENDED = "the job has ended";

/** What checkpoints need from their job. */
export interface CheckpointHost {
  /** Does nothing unless the attempt is current. */
  send(attempt: Attempt, command: StreamCommand): void;
  isCurrent(attempt: Attempt): boolean;
  warn(message: string): void;
  reach(step: CheckpointStep): void;
  suspend(isOrderly: boolean): void;
  end(outcome: StreamResult["kind"], isOrderly: boolean): void;
  fail(error: unknown): void;
}

/** Why a job could not settle everything with its sinks. */
export interface LeftOver {
  readonly error: unknown;
  /** Otherwise, only cleaning up is left. */
  readonly isOutputOwed: boolean;
}

/** A checkpoint from its trigger on. */
interface OpenRound extends Round {
  readonly path: string | null;
  readonly byVertex: Map<number, TaskState[]>;
  readonly requests: readonly CheckpointRequest[];
}

interface RunningTask {
  readonly attempt: Attempt;
  readonly writer: WriterId | null;
  /** A task answers checkpoints in order, so an answer that is not above this one is a repeat. */
  lastAcknowledged: number;
}

/** Tells the coordinator what happens, and carries out what it decides. All that is slow goes through one queue. */
export class StreamCheckpoints {
  completed = 0;
  aborted = 0;
  latestReport: CheckpointReport | null = null;
  /** What a task that starts now is restored from. */
  latest: StoredCheckpoint | null;
  readonly committer: Committer;
  readonly log = new CheckpointLog();
  private readonly store: CheckpointStore | null;
  /** The store, if the job takes checkpoints. */
  readonly folder: CheckpointStore | null;
  private readonly coordinator: CheckpointCoordinator;
  private readonly tolerance: FailureTolerance;
  private readonly warnings: readonly string[];
  private readonly running = new Map<TaskId, RunningTask>();
  /** Regions that wait for their turn in the queue. They start together, since each start rewrites the whole ledger. */
  private readonly unstarted: (readonly Attempt[])[] = [];
  /** Prepared for checkpoints that are open or were given up. The next complete one holds them. */
  private carried: (PreparedValue & { readonly task: TaskId })[] = [];
  private round: OpenRound | undefined;
  private readonly requests: CheckpointRequest[] = [];
  private readonly savepoints: SavepointRequest[] = [];
  private lastSavepoint: SavepointRequest | undefined;
  /** What the tasks held when the job ended. Without a folder, only a savepoint that was asked for has it. */
  private final: StoredCheckpoint | null = null;
  private isDraining = false;
  private queue: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;
  /** Since the latest checkpoint. */
  private hasWarnedOfFailure = false;
  /** After a step has failed, what is durable or committed is not known. Only the next run can tell. */
  private breakdown: { readonly error: unknown } | undefined;

  constructor(
    private layout: StreamLayout,
    { checkpoints = null, sinks = [] }: StreamSubmission,
    private readonly host: CheckpointHost,
  ) {
    const { graph } = layout;
    const { checkpoint, ledger, warnings } = fitState(graph, checkpoints);
    this.store = checkpoints;
    this.folder = checkpoints?.directory ? checkpoints : null;
    this.latest = checkpoint;
    this.warnings = warnings;
    const byUid = streamVerticesOf(graph).flatMap(({ sink }): [string, StreamSink][] =>
      sink?.kind === "stream-table" ? [[sink.identity.uid, sinks[sink.index]]] : [],
    );
    const tolerable = checkpointing.tolerableFailures.read(graph.settings) ?? Infinity;
    this.tolerance = new FailureTolerance(tolerable, () => performance.now());
    this.committer = new Committer(ledger, new Map(byUid), this.folder, this.tolerance, (message) =>
      host.warn(message),
    );
    const plan = {
      ...taskPlanOf(layout),
      firstId: checkpoints?.firstId ?? 1,
      intervalMs: this.folder === null ? Infinity : checkpointing.interval.read(graph.settings) || Infinity,
      minPauseMs: checkpointing.minPause.read(graph.settings),
      timeoutMs: checkpointing.timeout.read(graph.settings),
    };
    this.coordinator = new CheckpointCoordinator(plan, () => performance.now());
  }

  /** Settles what earlier runs left behind. No task starts before that. */
  begin(): void {
    const { host, committer } = this;
    for (const warning of this.warnings) host.warn(warning);
    const { interval, directory } = checkpointing;
    const { settings } = this.layout.graph;
    if (Object.hasOwn(settings, interval.key) && directory.read(settings) === undefined) {
      host.warn(`'${interval.key}' is set, but checkpoints are off until '${directory.key}' is.`);
    }
    this.enqueue(async () => {
      // It is not tried again: so early, a failure more likely means a wrong setting than an outage.
      await this.folder?.begin(committer.ledger).catch((cause: unknown) => {
        throw cannotKeepCheckpoints(this.folder!.directory, cause);
      });
      // Starting over is the way out when output has been lost, so it cannot fail on that.
      await committer.commit(this.store?.isFresh ? (error) => host.warn(error.message) : undefined);
      await committer.discard();
    });
  }

  /** Call it when a run's tasks have stopped and others will follow. Drops what they wrote after the last checkpoint. */
  async retire(): Promise<void> {
    this.restartingAll();
    this.enqueue(() => this.committer.discard());
    await this.queue;
  }

  adopt(layout: StreamLayout): void {
    this.layout = layout;
    this.dispatch({ kind: "replaced", ...taskPlanOf(layout) });
  }

  deployed(attempts: readonly Attempt[]): void {
    if (this.unstarted.push(attempts) === 1) this.enqueue(() => this.startRegions(this.unstarted.splice(0)));
  }

  restarting(tasks: readonly TaskId[]): void {
    for (const task of tasks) this.running.delete(task);
    this.carried = this.carried.filter(({ task }) => this.running.has(task));
    this.dispatch({ kind: "restarting", tasks });
  }

  restartingAll(): void {
    this.restarting(this.layout.tasks.map(({ id }) => id));
  }

  acknowledged(task: Task, { checkpoint: id, prepared, state }: Acknowledgement): void {
    const running = required(this.running, task.id);
    if (id <= running.lastAcknowledged) return;
    running.lastAcknowledged = id;
    const { writer } = running;
    if (writer !== null)
      this.carried.push({ task: task.id, uid: this.sinkOf(task)[0], writer, value: prepared ?? null });
    if (typeof state === "string") return this.declined(id, state);
    const { round } = this;
    if (id === round?.id) {
      if (!round.byVertex.has(task.vertex)) round.byVertex.set(task.vertex, []);
      required(round.byVertex, task.vertex).push(state);
    }
    this.log.acknowledged(id);
    this.dispatch({ kind: "acknowledged", task: task.id, id });
  }

  async checkpoint(): Promise<CheckpointReport> {
    if (this.folder === null)
      throw new SqlError(`The job takes no checkpoints: '${checkpointing.directory.key}' is not set.`);
    if (this.isClosed) throw checkpointError(ENDED);
    return new Promise((resolve, reject) => {
      this.requests.push({ resolve, reject });
      this.dispatch({ kind: "request" });
    });
  }

  async savepoint(directory: string | undefined): Promise<string> {
    const request = new SavepointRequest(this.layout.graph, directory);
    if (this.isClosed) throw savepointError(ENDED);
    this.savepoints.push(request);
    this.dispatch({ kind: "savepoint" });
    return request.result;
  }

  /** It is written when the job has ended. */
  savepointAtEnd(request: SavepointRequest): Promise<string> {
    if (this.isClosed) throw savepointError(ENDED);
    if (this.lastSavepoint !== undefined) throw savepointError("the job is already stopping with another");
    return (this.lastSavepoint = request).result;
  }

  drain(): void {
    this.isDraining = true;
    this.broadcast({ kind: "drain" });
  }

  broadcast(command: StreamCommand): void {
    for (const { attempt } of this.running.values()) this.host.send(attempt, command);
  }

  /** Call it when every task has stopped. Commits what checkpoints hold, and drops the rest. */
  async close(isSuccess: boolean): Promise<LeftOver | undefined> {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.enqueue(() => this.committer.discard());
    this.enqueue(async () => this.folder?.prune(Infinity));
    await this.queue;
    this.failRound(ENDED);
    for (const request of this.requests) request.reject(checkpointError(ENDED));
    for (const request of this.savepoints.splice(0)) await request.fail(ENDED);
    const last = this.folder === null ? this.final : this.latest;
    if (!isSuccess || this.breakdown !== undefined) await this.lastSavepoint?.fail("the job did not stop as asked");
    else if (last === null) await this.lastSavepoint?.fail("the job has stopped with no state to save");
    else await this.lastSavepoint?.write(last);
    const isOutputOwed = this.committer.ledger.sinks.some(({ prepared }) => prepared.length > 0);
    return this.breakdown && { ...this.breakdown, isOutputOwed };
  }

  dispatch(event: CoordinatorEvent): void {
    if (this.isClosed) return;
    for (const command of this.coordinator.handle(event)) this.carryOut(command);
    clearTimeout(this.timer);
    const delayMs = this.coordinator.wakeMs - performance.now();
    if (delayMs < Infinity) this.timer = startTimer(Math.max(0, delayMs), () => this.dispatch({ kind: "clock" }));
  }

  private declined(id: number, reason: string): void {
    const { round } = this;
    const isPeriodic = id === round?.id && round.purpose === "periodic";
    const verdict = isPeriodic ? this.tolerance.storageFailed(`Checkpoint ${id} failed: ${reason}`) : undefined;
    this.dispatch({ kind: "declined", id, reason });
    if (verdict !== undefined) this.host.fail(verdict);
  }

  private carryOut(command: CoordinatorCommand): void {
    switch (command.kind) {
      case "trigger": {
        const path = this.pathOf(command.round);
        const round = { ...command.round, path, byVertex: new Map(), requests: this.requests.splice(0) };
        this.round = round;
        if (path !== null) this.log.triggered(round, this.layout.tasks.length);
        this.broadcast({ kind: "barrier", checkpoint: round.id, directory: path, isFinal: isFinal(round) });
        return this.host.reach("triggered");
      }
      case "complete": {
        // Taken now, since a task that fails from here on is restored from this checkpoint.
        const [values, round] = [this.carried.splice(0), this.round!];
        return this.enqueue(() => this.complete(round, values));
      }
      case "abort": {
        const { round, reason, isExpected } = command;
        this.aborted++;
        this.failRound(reason);
        if (round.purpose === "savepoint") void this.savepoints.shift()?.fail(reason);
        else if (round.purpose !== "stop" && round.purpose !== "finish" && !isExpected) this.gaveUp(round, reason);
        return this.enqueue(async () => this.folder?.prune(round.id));
      }
      case "suspend":
        return this.host.suspend(command.isOrderly);
      case "end":
        return this.host.end(command.outcome, command.isOrderly);
      case "fail":
        return this.host.fail(new JobError(`The job's final checkpoint failed: ${asSentence(command.reason)}`));
    }
  }

  private async startRegions(regions: readonly (readonly Attempt[])[]): Promise<void> {
    const { layout, host, committer, latest } = this;
    const deployed = regions.filter(([first]) => host.isCurrent(first));
    const subtasks = deployed
      .flat()
      .flatMap(({ task }) => this.sinkOf(task).map((uid) => ({ uid, subtask: task.subtask })));
    const number = subtasks.length === 0 ? 0 : await committer.replaceWriters(subtasks);
    const attempts = deployed.filter(([first]) => host.isCurrent(first)).flat();
    if (attempts.length === 0) return;
    const shares = new Map<number, RestoredTask[]>();
    for (const attempt of attempts) {
      const { task } = attempt;
      const [job] = this.sinkOf(task).map((uid) => writerJobOf(committer.ledger, uid));
      const writer = job === undefined ? null : { job, attempt: number, subtask: task.subtask };
      if (latest !== null && !shares.has(task.vertex)) shares.set(task.vertex, sharesOf(latest, layout.vertexOf(task)));
      this.running.set(task.id, { attempt, writer, lastAcknowledged: 0 });
      host.send(attempt, { kind: "start", writer, restored: shares.get(task.vertex)?.[task.subtask] ?? null });
      if (this.isDraining) host.send(attempt, { kind: "drain" });
    }
    if (latest !== null) this.log.restored(latest);
    this.dispatch({ kind: "started", tasks: attempts.map(({ task }) => task.id) });
  }

  private gaveUp({ id }: Round, reason: string): void {
    const verdict = this.tolerance.checkpointFailed(`Checkpoint ${id} failed: ${reason}`);
    if (verdict !== undefined) return this.host.fail(verdict);
    // Each try names other files, and an outage should not repeat its warning every few seconds.
    if (!this.hasWarnedOfFailure) this.host.warn(`A checkpoint was given up: ${asSentence(reason)}`);
    this.hasWarnedOfFailure = true;
  }

  private async complete(round: OpenRound, values: PreparedValue[]): Promise<void> {
    const { host, committer, folder } = this;
    host.reach("acknowledged");
    committer.hold(values);
    const { id, path, byVertex } = round;
    const shares = { id, isFinished: round.purpose === "finish", byVertex, sinks: committer.ledger.sinks };
    const checkpoint =
      path === null ? null : { path, metadata: assemble(this.layout.graph, shares, this.latest?.metadata) };
    if (folder !== null && checkpoint !== null) {
      await committer.storeCheckpoint(checkpoint);
      this.hasWarnedOfFailure = false;
      this.latest = checkpoint;
      this.latestReport = reportOf(round, checkpoint);
      host.reach("stored");
    }
    await committer.commit();
    host.reach("committed");
    if (folder !== null) {
      this.completed++;
      this.broadcast({ kind: "checkpointed", checkpoint: id });
      // The output stands still during a rescale, and the next checkpoint clears up as well.
      if (round.purpose !== "rescale") await folder.prune(id);
    }
    if (checkpoint !== null) await this.deliver(round, checkpoint);
    this.dispatch({ kind: "committed" });
  }

  private async deliver(round: OpenRound, checkpoint: StoredCheckpoint): Promise<void> {
    const report = this.folder === null ? reportOf(round, checkpoint) : this.latestReport!;
    if (isFinal(round)) this.final = checkpoint;
    if (round.purpose === "savepoint") {
      const request = this.savepoints.shift()!;
      await request.write(checkpoint, (failure) =>
        failure === null ? this.log.completed({ ...report, path: request.path }) : this.log.failed(failure),
      );
    } else {
      this.log.completed(report);
    }
    for (const request of round.requests) request.resolve(report);
  }

  /** Does nothing to a round that has been delivered. */
  private failRound(reason: string): void {
    this.log.failed(reason);
    for (const request of this.round?.requests ?? []) request.reject(checkpointError(reason));
  }

  private pathOf(round: Round): string | null {
    if (this.folder !== null) return this.folder.pathOf(round.id);
    return (isFinal(round) ? this.lastSavepoint : this.savepoints.at(0))?.path ?? null;
  }

  private sinkOf(task: Task): string[] {
    const { sink } = this.layout.vertexOf(task);
    return sink?.kind === "stream-table" ? [sink.identity.uid] : [];
  }

  private enqueue(step: () => Promise<void>): void {
    this.queue = this.queue
      .then(() => (this.breakdown === undefined ? step() : undefined))
      .catch((error: unknown) => {
        this.breakdown = { error };
        this.host.fail(error);
      });
  }
}

function taskPlanOf(layout: StreamLayout): Pick<CheckpointPlan, "tasks" | "sinkTasks"> {
  const sinkTasks = layout.tasks.filter((task) => layout.vertexOf(task).sink !== null).map(({ id }) => id);
  return { tasks: layout.tasks.length, sinkTasks };
}

function reportOf({ id, startMs }: Round, { path, metadata }: StoredCheckpoint): CheckpointReport {
  const stateBytes = metadata.files.reduce((total, { length }) => total + length, 0);
  return { id, path, durationMs: Math.round(performance.now() - startMs), stateBytes };
}
