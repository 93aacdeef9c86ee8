import { required } from "../../../common/assert.js";
import { JobError, messageOf, SqlError } from "../../../common/errors.js";
import type { StreamSink, WriterId } from "../../../connectors/stream-connector.js";
import { type CheckpointStep, checkpointing } from "../../../options/runtime-options.js";
import { newSavepointPath, removeSavepoint, writeSavepoint } from "../../checkpoint/checkpoint-files.js";
import type { CheckpointStore } from "../../checkpoint/checkpoint-store.js";
import { Committer } from "../../checkpoint/committer.js";
import {
  CheckpointCoordinator,
  type CoordinatorCommand,
  type CoordinatorEvent,
  isFinal,
  type Round,
} from "../../checkpoint/coordinator.js";
import { fitState } from "../../checkpoint/fit-state.js";
import { assemble, shareOf, streamVerticesOf } from "../../checkpoint/graph-state.js";
import { type PreparedValue, writerJobOf } from "../../checkpoint/sink-ledger.js";
import type { StoredCheckpoint, TaskState } from "../../checkpoint/stored-state.js";
import type { Attempt } from "../../scheduler/events.js";
import type { Task, TaskId } from "../../scheduler/topology.js";
import type { Acknowledgement, StreamCommand } from "../../tasks/stream/stream-protocol.js";
import type { StreamResult, StreamSubmission } from "../cluster.js";
import type { CheckpointReport } from "../report.js";
import { startTimer } from "../timer.js";
import type { StreamLayout } from "./stream-layout.js";

/** What checkpoints need from their job. */
export interface CheckpointHost {
  /** Does nothing unless the attempt is current. */
  send(attempt: Attempt, command: StreamCommand): void;
  isCurrent(attempt: Attempt): boolean;
  warn(message: string): void;
  reach(step: CheckpointStep): void;
  end(outcome: StreamResult["kind"], isOrderly: boolean): void;
  fail(error: unknown): void;
}

/** Why a job could not settle everything with its sinks. */
export interface LeftOver {
  readonly error: unknown;
  /** Otherwise, only cleaning up is left. */
  readonly isOutputOwed: boolean;
}

interface SavepointRequest {
  readonly path: string;
  resolve(path: string): void;
  reject(error: Error): void;
}

/** Tells the coordinator what happens, and carries out what it decides. All that is slow goes through one queue. */
export class StreamCheckpoints {
  completed = 0;
  aborted = 0;
  latestReport: CheckpointReport | null = null;
  /** What a task that starts now is restored from. */
  latest: StoredCheckpoint | null;
  readonly committer: Committer;
  private readonly store: CheckpointStore | null;
  /** The store, if the job takes checkpoints. */
  readonly folder: CheckpointStore | null;
  private readonly coordinator: CheckpointCoordinator;
  private readonly warnings: readonly string[];
  private readonly running = new Map<TaskId, { readonly attempt: Attempt; readonly writer: WriterId | null }>();
  /** Prepared for checkpoints that are open or were given up. The next complete one holds them. */
  private carried: (PreparedValue & { readonly task: TaskId })[] = [];
  private shares = { id: 0, byVertex: new Map<number, TaskState[]>() };
  private readonly savepoints: SavepointRequest[] = [];
  private queue: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;
  /** After a step has failed, what is durable or committed is not known. Only the next run can tell. */
  private breakdown: { readonly error: unknown } | undefined;

  constructor(
    private readonly layout: StreamLayout,
    { checkpoints = null, sinks = [] }: StreamSubmission,
    private readonly host: CheckpointHost,
  ) {
    const { graph, tasks } = layout;
    const { checkpoint, ledger, warnings } = fitState(graph, checkpoints);
    this.store = checkpoints;
    this.folder = checkpoints?.directory ? checkpoints : null;
    this.latest = checkpoint;
    this.warnings = warnings;
    const byUid = streamVerticesOf(graph).flatMap(({ sink }): [string, StreamSink][] =>
      sink?.kind === "stream-table" ? [[sink.identity.uid, sinks[sink.index]]] : [],
    );
    this.committer = new Committer(ledger, new Map(byUid), this.folder, (message) => host.warn(message));
    const plan = {
      tasks: tasks.length,
      sinkTasks: tasks.filter((task) => layout.vertexOf(task).sink !== null).map(({ id }) => id),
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
      await this.folder?.begin(committer.ledger);
      // Starting over is the way out when output has been lost, so it cannot fail on that.
      await committer.commit(this.store?.isFresh ? (error) => host.warn(error.message) : undefined);
      await committer.discard();
    });
  }

  deployed(attempts: readonly Attempt[]): void {
    const { layout, host, committer } = this;
    const subtasks = attempts.flatMap(({ task }) => this.sinkOf(task).map((uid) => ({ uid, subtask: task.subtask })));
    this.enqueue(async () => {
      if (!host.isCurrent(attempts[0])) return;
      const number = subtasks.length === 0 ? 0 : await committer.replaceWriters(subtasks);
      if (!host.isCurrent(attempts[0])) return;
      for (const attempt of attempts) {
        const { task } = attempt;
        const [job] = this.sinkOf(task).map((uid) => writerJobOf(committer.ledger, uid));
        const writer = job === undefined ? null : { job, attempt: number, subtask: task.subtask };
        const restored = this.latest && shareOf(this.latest, layout.vertexOf(task), task.subtask);
        this.running.set(task.id, { attempt, writer });
        host.send(attempt, { kind: "start", writer, restored });
      }
      this.dispatch({ kind: "started", tasks: attempts.map(({ task }) => task.id) });
    });
  }

  restarting(tasks: readonly TaskId[]): void {
    for (const task of tasks) this.running.delete(task);
    this.carried = this.carried.filter(({ task }) => this.running.has(task));
    this.dispatch({ kind: "restarting", tasks });
  }

  acknowledged(task: Task, { checkpoint: id, prepared, state }: Acknowledgement): void {
    const { writer } = required(this.running, task.id);
    if (writer !== null)
      this.carried.push({ task: task.id, uid: this.sinkOf(task)[0], writer, value: prepared ?? null });
    if (typeof state === "string") return this.dispatch({ kind: "declined", id, reason: state });
    const { byVertex } = this.shares;
    if (id === this.shares.id) byVertex.set(task.vertex, [...(byVertex.get(task.vertex) ?? []), state]);
    this.dispatch({ kind: "acknowledged", task: task.id, id });
  }

  async savepoint(directory: string | undefined): Promise<string> {
    const { name, settings } = this.layout.graph;
    const { key } = checkpointing.savepointDirectory;
    const location = directory ?? checkpointing.savepointDirectory.read(settings);
    if (location === undefined) throw new SqlError(`A savepoint needs a folder. Name one, or set '${key}'.`);
    if (this.isClosed) throw savepointError("the job has ended");
    const path = newSavepointPath(location, name);
    return new Promise((resolve, reject) => {
      this.savepoints.push({ path, resolve, reject });
      this.dispatch({ kind: "savepoint" });
    });
  }

  broadcast(command: StreamCommand): void {
    for (const { attempt } of this.running.values()) this.host.send(attempt, command);
  }

  /** Call it when every task has stopped. Commits what checkpoints hold, and drops the rest. */
  async close(): Promise<LeftOver | undefined> {
    this.isClosed = true;
    clearTimeout(this.timer);
    this.enqueue(() => this.committer.discard());
    this.enqueue(async () => this.folder?.prune(Infinity));
    await this.queue;
    while (this.savepoints.length > 0) await this.failSavepoint("the job has ended");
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

  private carryOut(command: CoordinatorCommand): void {
    switch (command.kind) {
      case "trigger": {
        const { round } = command;
        this.shares = { id: round.id, byVertex: new Map() };
        this.broadcast({
          kind: "barrier",
          checkpoint: round.id,
          directory: this.pathOf(round),
          isFinal: isFinal(round),
        });
        return this.host.reach("triggered");
      }
      case "complete": {
        // Taken now, since a task that fails from here on is restored from this checkpoint.
        const [values, { byVertex }] = [this.carried.splice(0), this.shares];
        return this.enqueue(() => this.complete(command.round, values, byVertex));
      }
      case "abort": {
        const { round, reason, isExpected } = command;
        this.aborted++;
        if (round.purpose === "savepoint") void this.failSavepoint(reason);
        if (round.purpose === "periodic" && !isExpected) this.host.warn(`A checkpoint was given up: ${reason}.`);
        return this.enqueue(async () => this.folder?.prune(round.id));
      }
      case "end":
        return this.host.end(command.outcome, command.isOrderly);
      case "fail":
        return this.host.fail(new JobError(`The job's final checkpoint failed: ${command.reason}.`));
    }
  }

  private async complete(round: Round, values: PreparedValue[], byVertex: Map<number, TaskState[]>): Promise<void> {
    const { host, committer, folder } = this;
    host.reach("acknowledged");
    committer.hold(values);
    const { id, startMs } = round;
    const path = this.pathOf(round);
    const shares = { id, isFinished: round.purpose === "finish", byVertex, sinks: committer.ledger.sinks };
    const checkpoint =
      path === null ? null : { path, metadata: assemble(this.layout.graph, shares, this.latest?.metadata) };
    if (folder !== null && checkpoint !== null) {
      await folder.complete(checkpoint, committer.ledger).catch((error) => {
        throw new JobError(`Checkpoint ${id} could not be stored in ${path}: ${messageOf(error)}`, { cause: error });
      });
      const stateBytes = checkpoint.metadata.files.reduce((total, { length }) => total + length, 0);
      this.latest = checkpoint;
      this.latestReport = {
        id,
        path: checkpoint.path,
        durationMs: Math.round(performance.now() - startMs),
        stateBytes,
      };
      host.reach("stored");
    }
    await committer.commit();
    host.reach("committed");
    if (folder !== null) {
      this.completed++;
      this.broadcast({ kind: "checkpointed", checkpoint: id });
      await folder.prune(id);
    }
    if (round.purpose === "savepoint") await this.finishSavepoint(checkpoint!);
    this.dispatch({ kind: "committed" });
  }

  private async finishSavepoint(checkpoint: StoredCheckpoint): Promise<void> {
    const [request] = this.savepoints;
    try {
      await writeSavepoint(checkpoint, request.path, this.layout.graph.settings);
      this.savepoints.shift();
      request.resolve(request.path);
    } catch (error) {
      await this.failSavepoint(messageOf(error));
    }
  }

  private async failSavepoint(reason: string): Promise<void> {
    const request = this.savepoints.shift()!;
    await removeSavepoint(request.path, this.layout.graph.settings).catch(() => undefined);
    request.reject(savepointError(reason));
  }

  private pathOf({ id, purpose }: Round): string | null {
    return this.folder?.pathOf(id) ?? (purpose === "savepoint" ? this.savepoints[0].path : null);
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

function savepointError(reason: string): JobError {
  return new JobError(`The savepoint failed: ${reason}.`);
}
