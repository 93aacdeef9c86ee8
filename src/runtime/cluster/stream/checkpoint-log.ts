import type { Round } from "../../checkpoint/coordinator.js";
import type { StoredCheckpoint } from "../../checkpoint/stored-state.js";
import type { CheckpointReport } from "../report.js";
import type { CheckpointHistory, CheckpointRecord } from "../stream-controls.js";

const KEPT_RECORDS = 100;

/** Writes down what becomes of a stream's checkpoints, which are taken one at a time. */
export class CheckpointLog {
  private readonly records: CheckpointRecord[] = [];
  private readonly counts = { completed: 0, failed: 0, restored: 0 };
  private latestRestore: CheckpointHistory["latestRestore"] = null;

  history(): CheckpointHistory {
    return { ...this.counts, latestRestore: this.latestRestore, recent: [...this.records] };
  }

  triggered({ id, purpose }: Round, tasks: number): void {
    this.records.push({ id, purpose, status: "IN_PROGRESS", triggeredMs: Date.now(), tasks, acknowledgedTasks: 0 });
    if (this.records.length > KEPT_RECORDS) this.records.shift();
  }

  acknowledged(id: number): void {
    const last = this.records.at(-1);
    if (last?.id === id) this.update({ acknowledgedTasks: last.acknowledgedTasks + 1 });
  }

  completed({ path, durationMs, stateBytes }: CheckpointReport): void {
    if (this.update({ status: "COMPLETED", path, durationMs, stateBytes })) this.counts.completed++;
  }

  /** Does nothing unless one is in progress. */
  failed(failure: string): void {
    const durationMs = Date.now() - (this.records.at(-1)?.triggeredMs ?? 0);
    if (this.update({ status: "FAILED", failure, durationMs })) this.counts.failed++;
  }

  restored({ path, metadata }: StoredCheckpoint): void {
    this.counts.restored++;
    this.latestRestore = { id: metadata.id, path, atMs: Date.now() };
  }

  private update(change: Partial<CheckpointRecord>): boolean {
    const last = this.records.at(-1);
    if (last?.status !== "IN_PROGRESS") return false;
    this.records[this.records.length - 1] = { ...last, ...change };
    return true;
  }
}
