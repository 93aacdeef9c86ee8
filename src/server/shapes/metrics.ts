import { sum } from "../../common/numbers.js";
import type { JobView, TaskView } from "../jobs/job-view.js";

/** Metrics under Flink's names. One that a job or task does not have is left out. */
export type Metrics = Readonly<Record<string, number>>;

export function jobMetrics(view: JobView): Metrics {
  const { report, stream } = view.facts;
  const latest = report.stream?.latestCheckpoint;
  const restarts =
    report.failures - report.failureDetails.filter(({ restartDelayMs }) => restartDelayMs === null).length;
  return known({
    uptime: view.state === "RUNNING" ? Math.round(report.durationMs) : 0,
    numRestarts: restarts,
    numRescales: stream?.rescales.length,
    numberOfCompletedCheckpoints: stream?.checkpoints.completed,
    numberOfFailedCheckpoints: stream?.checkpoints.failed,
    lastCheckpointDuration: latest && Math.round(latest.durationMs),
    lastCheckpointSize: latest?.stateBytes,
    lastCompletedCheckpointId: latest?.id,
    numLateRecordsDropped: report.stream?.lateRows,
  });
}

export function taskMetrics({ activity }: TaskView): Metrics {
  return known({
    numRecordsIn: activity.recordsIn,
    numRecordsOut: activity.recordsOut,
    numRecordsInPerSecond: activity.recordsInPerSecond,
    numRecordsOutPerSecond: activity.recordsOutPerSecond,
    busyTimeMsPerSecond: activity.busyMsPerSecond,
    backPressuredTimeMsPerSecond: activity.backPressuredMsPerSecond,
    idleTimeMsPerSecond: activity.idleMsPerSecond,
    accumulateBusyTimeMs: activity.busyMs,
    accumulateBackPressuredTimeMs: activity.backPressuredMs,
    accumulateIdleTimeMs: activity.idleMs,
    pendingRecords: activity.lag,
    currentOutputWatermark: activity.watermark,
  });
}

/** Without `get`, Flink lists the names. With it, the values of those that it names. */
export function selectMetrics(metrics: Metrics, get: readonly string[] | undefined): object[] {
  if (get === undefined) return Object.keys(metrics).map((id) => ({ id }));
  return get.filter((id) => Object.hasOwn(metrics, id)).map((id) => ({ id, value: String(metrics[id]) }));
}

export const AGGREGATES = ["min", "max", "avg", "sum", "skew"] as const;

export function aggregateMetrics(
  tasks: readonly Metrics[],
  get: readonly string[] | undefined,
  wanted: readonly (typeof AGGREGATES)[number][] = AGGREGATES,
): object[] {
  const names = [...new Set(tasks.flatMap((task) => Object.keys(task)))];
  if (get === undefined) return names.map((id) => ({ id }));
  return get
    .filter((id) => names.includes(id))
    .map((id) => {
      const values = tasks.flatMap((task) => task[id] ?? []);
      const total = sum(values);
      const avg = total / values.length;
      // Flink's: the mean distance from the average, as a percentage of it, up to 100.
      const skew = total === 0 ? 0 : Math.min(100, (100 * sum(values.map((value) => Math.abs(value - avg)))) / total);
      const all = { min: Math.min(...values), max: Math.max(...values), avg, sum: total, skew };
      return { id, ...Object.fromEntries(wanted.map((name) => [name, all[name]])) };
    });
}

function known(metrics: Record<string, number | null | undefined>): Metrics {
  return Object.fromEntries(Object.entries(metrics).filter(([, value]) => Number.isFinite(value))) as Metrics;
}
