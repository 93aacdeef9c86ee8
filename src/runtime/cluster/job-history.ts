import { required } from "../../common/assert.js";
import { toThousandths } from "../../common/numbers.js";
import { failoverStrategy } from "../../options/runtime-options.js";
import type { AnyJobGraph, AnyVertex } from "../../planner/job-graph.js";
import { slotsNeeded, type Subtask } from "../../planner/regions.js";
import type { Attempt, AttemptId, SchedulerCommand } from "../scheduler/events.js";
import { StageSizer } from "../scheduler/stage-sizer.js";
import type { TaskId, Topology } from "../scheduler/topology.js";
import type { TaskError, TaskMetrics } from "../tasks/protocol.js";
import type { AttemptReport, FailureReport, JobReport, VertexReport } from "./report.js";

/** A stream may fail and recover for ever, and its report must not grow with that. */
export const KEPT_FAILURES = 1000;
/** Of those that another attempt has followed. */
export const KEPT_ATTEMPTS = 10_000;

/** Writes down what a job does, for its report. */
export class JobHistory {
  failureCount = 0;
  private readonly attempts = new Map<AttemptId, AttemptReport>();
  private readonly latestAttempts = new Map<TaskId, AttemptId>();
  private readonly superseded: AttemptId[] = [];
  private attemptCount = 0;
  private readonly failures: FailureReport[] = [];
  private readonly lastRestartOfRegion = new Map<number, Pick<AttemptReport, "reason" | "failure">>();
  private peakSlots = 0;
  private ending: Pick<JobReport, "state" | "error" | "durationMs"> | null = null;

  constructor(
    private readonly graph: AnyJobGraph,
    private readonly topology: Topology,
    private readonly nowMs: () => number,
    private readonly sizer = new StageSizer(graph, () => []),
  ) {}

  attemptStarted({ id, task, number, slot }: Attempt, taskManager: string | undefined): void {
    const previous = this.latestAttempts.get(task.id);
    if (previous !== undefined && this.superseded.push(previous) > KEPT_ATTEMPTS)
      this.attempts.delete(this.superseded.shift()!);
    this.latestAttempts.set(task.id, id);
    this.attemptCount++;
    const why = this.lastRestartOfRegion.get(task.region) ?? { reason: "first-run" };
    this.attempts.set(id, {
      vertex: task.vertex,
      subtask: task.subtask,
      attempt: number,
      region: task.region,
      slot,
      taskManager,
      ...why,
      outcome: "RUNNING",
      startMs: this.stamp(),
    });
  }

  slotsInUse(count: number): void {
    this.peakSlots = Math.max(this.peakSlots, count);
  }

  attemptEnded(id: AttemptId, outcome: AttemptReport["outcome"], metrics: TaskMetrics | undefined): void {
    const times = metrics && {
      busyMs: toThousandths(metrics.busyMs),
      backPressuredMs: toThousandths(metrics.backPressuredMs),
    };
    // A copy by spreading would have a hidden class of its own, which is larger than the report.
    const ended = Object.assign({}, required(this.attempts, id), { outcome, endMs: this.stamp() });
    this.attempts.set(id, Object.assign(ended, metrics, times));
  }

  failed(failover: SchedulerCommand & { kind: "fail-over" }, error: TaskError, injected: boolean): FailureReport {
    const { attempt, decision, restarts } = failover;
    for (const [region, reason] of restarts) {
      this.lastRestartOfRegion.set(region, { reason, failure: this.failureCount });
    }
    const failure: FailureReport = {
      ...nameOf(attempt.task),
      attempt: attempt.number,
      atMs: this.stamp(),
      kind: error.kind === "slot" || error.kind === "result" ? error.kind : "task",
      cause: error.message,
      injected,
      restartDelayMs: decision.kind === "restart" ? toThousandths(decision.delayMs) : null,
      restarted: [...restarts].flatMap(([region, rule]) =>
        this.topology.regions[region].tasks.map((task) => ({ ...nameOf(task), rule })),
      ),
    };
    this.failureCount++;
    if (this.failures.push(failure) > KEPT_FAILURES) this.failures.shift();
    return failure;
  }

  ended(state: JobReport["state"], error?: string): void {
    this.ending = { state, ...(error === undefined ? {} : { error }), durationMs: this.stamp() };
  }

  report(): JobReport {
    const { graph, topology, sizer } = this;
    const regions = topology.regions.filter(({ tasks }) => sizer.isNeeded(tasks[0]));
    return {
      name: graph.name,
      ...(this.ending ?? { state: "RUNNING", durationMs: this.stamp() }),
      regions: regions.length,
      tasks: topology.tasks.length - sizer.spareTasks,
      taskAttempts: this.attemptCount,
      failures: this.failureCount,
      failoverStrategy: failoverStrategy.read(graph.settings),
      slotsNeeded: slotsNeeded(topology.regions),
      peakSlots: this.peakSlots,
      vertices: graph.vertices.map((vertex) => this.describe(vertex)),
      regionDetails: regions.map(({ id, slots, tasks }) => ({ id, slots, tasks: tasks.map(nameOf) })),
      attemptDetails: [...this.attempts.values()],
      failureDetails: [...this.failures],
    };
  }

  private describe({ id, name, parallelism, slotSharingGroup }: AnyVertex): VertexReport {
    const size = this.sizer.sizeOf(id);
    if (size === undefined) return { id, name, parallelism, slotSharingGroup };
    const adaptive = { maxParallelism: parallelism, inputBytes: size.inputBytes };
    return { id, name, parallelism: size.ranges.length, slotSharingGroup, adaptive };
  }

  private stamp(): number {
    return toThousandths(this.nowMs());
  }
}

function nameOf({ vertex, subtask }: Subtask): Subtask {
  return { vertex, subtask };
}
