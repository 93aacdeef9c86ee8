import { sum } from "../../../common/numbers.js";
import type { StreamVertex } from "../../../planner/stream-vertex.js";
import type { Attempt } from "../../scheduler/events.js";
import type { Task, TaskId } from "../../scheduler/topology.js";
import type { TaskFigures, TaskTotals } from "../../tasks/stream/stream-protocol.js";
import { type Activity, ageMsOf, ratesBetween, type SubtaskMetrics, type VertexMetrics } from "./stream-metrics.js";

/** Rates are of about this long. */
const RECENT_MS = 3000;

interface Meter {
  readonly attempt: Attempt;
  /** Counts the attempts of the whole job, whose own ids start again after a rescale. */
  readonly serial: number;
  readonly recent: TaskTotals[];
  source: TaskFigures["source"];
}

/** The latest reports of the attempts that run. */
export class TaskMeters {
  private readonly meters = new Map<TaskId, Meter>();
  private serials = 0;

  note(attempt: Attempt, { totals, source }: TaskFigures): void {
    let meter = this.meters.get(attempt.task.id);
    if (meter?.attempt.id !== attempt.id) meter = { attempt, serial: this.serials++, recent: [], source };
    this.meters.set(attempt.task.id, meter);
    const { recent } = meter;
    meter.source = source;
    recent.push(totals);
    while (recent.length > 2 && ageMsOf(totals) - ageMsOf(recent[1]) >= RECENT_MS) recent.shift();
  }

  forget(tasks: readonly TaskId[]): void {
    for (const task of tasks) this.meters.delete(task);
  }

  of({ id, name, parallelism }: StreamVertex, tasks: readonly Task[]): VertexMetrics {
    const meters = tasks.flatMap((task) => (task.vertex === id ? (this.meters.get(task.id) ?? []) : []));
    const subtasks = meters.map(read).sort((a, b) => a.subtask - b.subtask);
    return { id, name, parallelism, ...combine(subtasks), subtasks };
  }
}

function read({ attempt, serial, recent, source }: Meter): SubtaskMetrics {
  const totals = recent[recent.length - 1];
  const { lag = null, splits = null } = source ?? {};
  return { subtask: attempt.task.subtask, attempt: serial, ...totals, ...ratesBetween(recent[0], totals), lag, splits };
}

function combine(tasks: readonly Activity[]): Activity {
  const known = (key: keyof Activity): number[] => tasks.flatMap((task) => task[key] ?? []);
  const total = (key: keyof Activity): number => sum(known(key));
  const highest = (key: keyof Activity): number => Math.max(0, ...known(key));
  return {
    recordsIn: total("recordsIn"),
    recordsOut: total("recordsOut"),
    busyMs: total("busyMs"),
    backPressuredMs: total("backPressuredMs"),
    idleMs: total("idleMs"),
    recordsInPerSecond: total("recordsInPerSecond"),
    recordsOutPerSecond: total("recordsOutPerSecond"),
    busyMsPerSecond: highest("busyMsPerSecond"),
    backPressuredMsPerSecond: highest("backPressuredMsPerSecond"),
    idleMsPerSecond: highest("idleMsPerSecond"),
    lag: known("lag").length > 0 ? total("lag") : null,
    splits: known("splits").length > 0 ? total("splits") : null,
    watermark: known("watermark").length > 0 ? Math.min(...known("watermark")) : null,
  };
}
