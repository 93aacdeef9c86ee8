import { sum } from "../../../common/numbers.js";
import { escapeControls } from "../../../common/printable.js";
import { streamVerticesOf } from "../../../planner/job-graph.js";
import type { StreamVertex } from "../../../planner/stream-vertex.js";
import { NO_WATERMARK } from "../../operators/stream/stream-operator.js";
import type { Attempt, AttemptId } from "../../scheduler/events.js";
import type { Task, TaskId } from "../../scheduler/topology.js";
import type { SourceFigures, TaskFigures } from "../../tasks/stream/stream-protocol.js";
import type { StreamProgress } from "../report.js";
import type { StreamLayout } from "./stream-layout.js";
import type { VertexMetrics } from "./stream-metrics.js";
import { TaskMeters } from "./task-meters.js";

/** How long a silent split may hold the watermark behind other splits' rows before the user is told. */
const STUCK_MS = 5000;

/** The operators whose output does not wait for a watermark. */
const TIMELESS = new Set<StreamVertex["operators"][number]["kind"]>([
  "group-aggregate",
  "stream-rank",
  "stream-limit",
  "deduplicate",
  "regular-join",
  "normalise-upserts",
  "materialise-upserts",
]);

type Slowest = NonNullable<SourceFigures["slowest"]> & { readonly label: string; readonly idleTimeoutMs: number };

type Counts = Pick<TaskFigures, "recordsRead" | "recordsWritten" | "lateRows" | "counters">;

/** Adds up what the tasks report, and notices a watermark that is stuck. */
export class StreamMonitor {
  /** Of each task's newest attempt. */
  private readonly counts = new Map<TaskId, Counts>();
  private readonly sources = new Map<TaskId, SourceFigures>();
  /** By region: the split that holds its watermark, and since when. */
  private readonly holds = new Map<number, { readonly what: string; readonly sinceMs: number }>();
  /** Of all the attempts before those. */
  private retired = added([]);
  private readonly meters = new TaskMeters();
  /** Each task's newest attempt, and whether it is being restarted. What it still says is then no longer its load. */
  private readonly newest = new Map<TaskId, { readonly attempt: AttemptId; readonly isStopping: boolean }>();
  private waitingRegions: ReadonlySet<number>;

  constructor(private layout: StreamLayout) {
    this.waitingRegions = regionsThatWait(layout);
  }

  note(attempt: Attempt, figures: TaskFigures): void {
    const { id, task } = attempt;
    if (figures.source !== null) this.sources.set(task.id, figures.source);
    if (this.newest.get(task.id)?.attempt !== id) {
      const earlier = this.counts.get(task.id);
      if (earlier !== undefined) this.retired = added([this.retired, earlier]);
      this.newest.set(task.id, { attempt: id, isStopping: false });
    }
    this.counts.set(task.id, figures);
    if (!this.newest.get(task.id)!.isStopping) this.meters.note(attempt, figures);
  }

  restarting(tasks: readonly TaskId[]): void {
    this.meters.forget(tasks);
    for (const task of tasks) {
      const newest = this.newest.get(task);
      if (newest !== undefined) this.newest.set(task, { ...newest, isStopping: true });
    }
  }

  /** For when the tasks of the last layout have all stopped. The totals go on. */
  rescaled(layout: StreamLayout): void {
    this.meters.forget([...this.newest.keys()]);
    this.retired = added([this.retired, ...this.counts.values()]);
    for (const byId of [this.counts, this.sources, this.holds, this.newest]) byId.clear();
    this.layout = layout;
    this.waitingRegions = regionsThatWait(layout);
  }

  /** Each report is a new object. */
  latestReports(): Map<TaskId, object | undefined> {
    return new Map(this.layout.tasks.map(({ id }) => [id, this.counts.get(id)]));
  }

  metrics(): VertexMetrics[] {
    const { graph, tasks } = this.layout;
    return streamVerticesOf(graph).map((vertex) => this.meters.of(vertex, tasks));
  }

  totals(): Omit<StreamProgress, `${string}Checkpoint${string}`> {
    const { recordsRead, recordsWritten, lateRows: late, counters } = added([this.retired, ...this.counts.values()]);
    const lags = [...this.sources.values()].flatMap(({ lag }) => lag ?? []);
    const { tasks } = this.layout;
    const watermark = this.slowestOf(tasks)?.watermark ?? this.highestOf(tasks);
    return {
      recordsIn: recordsRead,
      recordsOut: recordsWritten,
      watermark: watermark === NO_WATERMARK ? null : watermark,
      lag: lags.length === 0 ? null : sum(lags),
      lateRows: sum(late.map(([, rows]) => rows)),
      lateRowsByOperator: late.map(([operator, rows]) => ({ operator, rows })),
      counters: counters.map(([name, count]) => ({ name, count })),
    };
  }

  *stuckWatermarks(nowMs: number): Iterable<string> {
    for (const region of this.waitingRegions) {
      const tasks = this.layout.tasksOf(region);
      const slowest = this.slowestOf(tasks);
      if (slowest?.isCaughtUp !== true || slowest.watermark >= this.highestOf(tasks)) {
        this.holds.delete(region);
        continue;
      }
      const what = JSON.stringify(slowest);
      if (this.holds.get(region)?.what !== what) this.holds.set(region, { what, sinceMs: nowMs });
      if (nowMs - this.holds.get(region)!.sinceMs >= STUCK_MS + slowest.idleTimeoutMs) yield stuckWarning(slowest);
    }
  }

  private slowestOf(tasks: readonly Task[]): Slowest | undefined {
    let lowest: Slowest | undefined;
    for (const task of tasks) {
      const { input } = this.layout.vertexOf(task);
      const slowest = this.sources.get(task.id)?.slowest;
      if (!slowest || input.kind !== "stream-source" || input.watermark === null) continue;
      const { label, idleTimeoutMs } = input.watermark;
      if (lowest === undefined || slowest.watermark < lowest.watermark) lowest = { ...slowest, label, idleTimeoutMs };
    }
    return lowest;
  }

  private highestOf(tasks: readonly Task[]): number {
    const watermarks = tasks.map(({ id }) => this.sources.get(id)?.highestWatermark ?? NO_WATERMARK);
    return watermarks.reduce((highest, watermark) => Math.max(highest, watermark), NO_WATERMARK);
  }
}

function regionsThatWait(layout: StreamLayout): Set<number> {
  const waits = (task: Task): boolean =>
    layout.vertexOf(task).operators.some((operator) => "identity" in operator && !TIMELESS.has(operator.kind));
  return new Set(layout.tasks.filter(waits).map(({ region }) => region));
}

function stuckWarning({ label, split, watermark }: Slowest): string {
  return (
    `The watermark of ${label} is stuck, so results wait: '${escapeControls(split)}' has ` +
    `${watermark === NO_WATERMARK ? "had no rows" : "no newer rows"}, while others have. ` +
    `To go on without it while it is silent, SET 'table.exec.source.idle-timeout' = '10 s'.`
  );
}

function added(all: readonly Counts[]): Counts {
  return {
    recordsRead: sum(all.map(({ recordsRead }) => recordsRead)),
    recordsWritten: sum(all.map(({ recordsWritten }) => recordsWritten)),
    lateRows: totalsByName(all.flatMap(({ lateRows }) => lateRows)),
    counters: totalsByName(all.flatMap(({ counters }) => counters)),
  };
}

function totalsByName(amounts: readonly (readonly [string, number])[]): [string, number][] {
  const totals = new Map<string, number>();
  for (const [name, amount] of amounts) totals.set(name, (totals.get(name) ?? 0) + amount);
  return [...totals];
}
