import type { TaskId } from "../../scheduler/topology.js";

/**
 * Finds a task whose thread is stuck, as in a regular expression that never ends: any other task reports twice a second.
 * Time is counted in steps, so that a pause of this process is not held against the tasks.
 */
export class SilenceWatch {
  private readonly silences = new Map<TaskId, { readonly report: object | undefined; readonly ms: number }>();

  constructor(private readonly limitMs: number) {}

  /** Whether a task's latest report has now been the same one for too long. */
  step(elapsedMs: number, latestReports: ReadonlyMap<TaskId, object | undefined>): boolean {
    let isStuck = false;
    for (const [task, report] of latestReports) {
      const known = this.silences.get(task);
      const ms = known !== undefined && known.report === report ? known.ms + elapsedMs : 0;
      this.silences.set(task, { report, ms });
      isStuck ||= this.limitMs > 0 && ms >= this.limitMs;
    }
    return isStuck;
  }
}
