import type { StreamJobGraph } from "../../../planner/job-graph.js";
import type { Attempt, SlotId } from "../../scheduler/events.js";
import type { RestartStrategy } from "../../scheduler/restart-strategy.js";
import type { TaskId, Topology } from "../../scheduler/topology.js";
import type { StreamCommand, StreamNotice } from "../../tasks/stream/stream-protocol.js";
import type { Chaos } from "../chaos.js";
import type { Submission } from "../cluster.js";
import type { JobMaster, StreamSupervisor } from "../job-master.js";
import type { ResourceManager } from "../resources/resource-manager.js";
import type { SlotProvider } from "../resources/slot-holder.js";
import type { TaskManagerRequest } from "../protocol.js";
import type { ClientRows } from "./client-rows.js";
import type { NullTimes } from "./null-times.js";
import { ReservedSlots } from "./reserved-slots.js";
import type { StreamCheckpoints } from "./stream-checkpoints.js";
import type { StreamLayout } from "./stream-layout.js";
import type { StreamMonitor } from "./stream-monitor.js";

/** What a stream needs from its job manager. */
export interface StreamServices {
  readonly resources: ResourceManager;
  send(request: TaskManagerRequest): void;
  /** Each has a job number of its own. */
  createMaster(
    graph: StreamJobGraph,
    submission: Submission,
    slots: SlotProvider,
    topology: Topology,
    supervisor: StreamSupervisor,
  ): JobMaster;
}

/** The parts of a stream that outlive a rescale. */
export interface RunContext {
  readonly services: StreamServices;
  readonly submission: Submission;
  readonly checkpoints: StreamCheckpoints;
  readonly monitor: StreamMonitor;
  readonly rows: ClientRows;
  readonly nullTimes: NullTimes;
  readonly strategy: RestartStrategy;
  readonly chaos: Chaos | null;
  doom(): void;
}

/** A stream's tasks at one parallelism. A job master runs them, and this adds the rules for their restarts. */
export class StreamRun implements StreamSupervisor {
  readonly master: JobMaster;
  readonly slots: ReservedSlots;
  readonly strategy: RestartStrategy;
  readonly chaos: Chaos | null;
  /** Set once the tasks have been told to stop, for good or to be replaced. */
  closing: "orderly" | "abrupt" | null = null;
  /** Called when every task has come to work, for the first time. */
  onReady: (() => void) | undefined;
  /** By region, why it can no longer restart. */
  private readonly objections = new Map<number, string>();
  private readonly ready = new Set<TaskId>();

  constructor(
    readonly layout: StreamLayout,
    slots: ReadonlyMap<string, readonly SlotId[]>,
    private readonly context: RunContext,
  ) {
    for (const task of layout.tasks) {
      const { input } = layout.vertexOf(task);
      if (input.kind !== "stream-source" || input.replayable) continue;
      this.objections.set(task.region, `'${input.identity.uid}' cannot be read again`);
    }
    this.slots = new ReservedSlots(slots);
    this.strategy = context.strategy;
    this.chaos = context.chaos;
    this.master = context.services.createMaster(layout.graph, context.submission, this.slots, layout.topology, this);
  }

  get completedCheckpoints(): number {
    return this.context.checkpoints.completed;
  }

  /** Why the tasks cannot all go back to the latest checkpoint. */
  get objection(): string | undefined {
    return [...this.objections.values()].at(0);
  }

  /** `isOrderly` is for tasks that have passed a final barrier. */
  close(isOrderly: boolean): void {
    this.closing ??= isOrderly ? "orderly" : "abrupt";
    if (isOrderly) this.context.checkpoints.broadcast({ kind: "close" });
    else this.master.cancel();
  }

  objectionTo(region: number): string | undefined {
    return this.closing === null ? this.objections.get(region) : "it was ending anyway";
  }

  deployed(attempts: readonly Attempt[]): void {
    if (this.layout.has(attempts[0].task)) this.context.checkpoints.deployed(attempts);
  }

  restarting(regions: readonly number[]): void {
    const tasks = regions.flatMap((region) => this.layout.tasksOf(region)).map(({ id }) => id);
    this.context.monitor.restarting(tasks);
    this.context.checkpoints.restarting(tasks);
  }

  notice(attempt: Attempt, notice: StreamNotice): void {
    const { checkpoints, monitor, rows } = this.context;
    const { task } = attempt;
    if (notice.kind === "figures") return monitor.note(attempt, notice.figures);
    if (notice.kind === "null-time") return this.context.nullTimes.note(notice.column, notice.place);
    if (!this.master.isCurrent(attempt)) return;
    switch (notice.kind) {
      case "ready":
        if (!this.ready.has(task.id) && this.ready.add(task.id).size === this.layout.tasks.length) this.onReady?.();
        return;
      case "rows":
        this.objections.set(task.region, "its rows have been delivered, and a restart would repeat them");
        return rows.push(notice.frame, (feedback) => this.send(attempt, feedback));
      case "about-to-write":
        if (checkpoints.folder === null) {
          const reason =
            "it has written output, which a restart would repeat. Set 'execution.checkpointing.dir' to recover";
          this.objections.set(task.region, reason);
        }
        return this.send(attempt, { kind: "may-write" });
      case "drained":
        return checkpoints.dispatch({ kind: "drained", task: task.id });
      case "acknowledged":
        return checkpoints.acknowledged(task, notice);
    }
  }

  doom(): void {
    this.context.doom();
  }

  send(attempt: Attempt, command: StreamCommand): void {
    const { slot, id } = attempt;
    if (this.master.isCurrent(attempt))
      this.context.services.send({ kind: "stream-command", slot, attempt: id, command });
  }
}
