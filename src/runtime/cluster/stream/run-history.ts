import { toThousandths } from "../../../common/numbers.js";
import type { StreamJobGraph } from "../../../planner/job-graph.js";
import type { Rescale } from "../adaptive/adaptive-scheduler.js";
import type { Scale } from "../adaptive/choices.js";
import { JobHistory, KEPT_ATTEMPTS, KEPT_FAILURES } from "../job-history.js";
import type { AttemptReport, JobReport } from "../report.js";
import type { RescaleRecord } from "../stream-controls.js";
import { StreamLayout } from "./stream-layout.js";

const KEPT_RESCALES = 100;

/** Writes down a stream's rescales, and joins the reports of its runs into one. */
export class RunHistory {
  readonly rescales: RescaleRecord[] = [];
  private readonly submittedMs = performance.now();
  /** Of the runs that have ended. */
  private past: JobReport;

  constructor(graph: StreamJobGraph) {
    this.past = new JobHistory(graph, new StreamLayout(graph).topology, () => 0).report();
  }

  get nowMs(): number {
    return toThousandths(performance.now() - this.submittedMs);
  }

  /** Gives the function that ends the pause. */
  rescaled({ from, reason }: Rescale, to: Scale, pausedAtMs: number): () => void {
    const record: RescaleRecord = {
      atMs: Math.round(Date.now() - (this.nowMs - pausedAtMs)),
      reason,
      from: Object.fromEntries(from.parallelism),
      to: Object.fromEntries(to.parallelism),
      fromSlots: from.slots,
      toSlots: to.slots,
      pauseMs: null,
    };
    if (this.rescales.push(record) > KEPT_RESCALES) this.rescales.shift();
    return () =>
      (this.rescales[this.rescales.indexOf(record)] = { ...record, pauseMs: Math.round(this.nowMs - pausedAtMs) });
  }

  /** `startMs` is when the run's own clock began. */
  ended(run: JobReport, startMs: number): void {
    const joined = this.report(run, startMs);
    this.past = { ...joined, attemptDetails: joined.attemptDetails.slice(-KEPT_ATTEMPTS) };
  }

  /** The vertices and regions are the latest run's. */
  report(run: JobReport | undefined, startMs: number): JobReport {
    const { past } = this;
    if (run === undefined) return past;
    const later = (atMs: number): number => toThousandths(atMs + startMs);
    const lastAttempts = new Map(past.attemptDetails.map((each) => [`${each.vertex} ${each.subtask}`, each.attempt]));
    const renumbered = ({ vertex, subtask, attempt }: Pick<AttemptReport, "vertex" | "subtask" | "attempt">): number =>
      attempt + (lastAttempts.get(`${vertex} ${subtask}`) ?? -1) + 1;
    const attempts = run.attemptDetails.map((each): AttemptReport => ({
      ...each,
      attempt: renumbered(each),
      reason: each.reason === "first-run" && past.taskAttempts > 0 ? "rescale" : each.reason,
      startMs: later(each.startMs),
      ...(each.endMs !== undefined && { endMs: later(each.endMs) }),
      ...(each.failure !== undefined && { failure: each.failure + past.failures }),
    }));
    const failures = run.failureDetails.map((each) => ({ ...each, attempt: renumbered(each), atMs: later(each.atMs) }));
    return {
      ...run,
      taskAttempts: past.taskAttempts + run.taskAttempts,
      failures: past.failures + run.failures,
      peakSlots: Math.max(past.peakSlots, run.peakSlots),
      attemptDetails: [...past.attemptDetails, ...attempts],
      failureDetails: [...past.failureDetails, ...failures].slice(-KEPT_FAILURES),
    };
  }
}
