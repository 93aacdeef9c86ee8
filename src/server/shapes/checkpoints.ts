import { sum } from "../../common/numbers.js";
import { checkpointing } from "../../options/runtime-options.js";
import type { CheckpointHistory, CheckpointRecord } from "../../runtime/cluster/stream-controls.js";
import { HttpError } from "../http-error.js";
import type { JobView } from "../jobs/job-view.js";

/** Flink's JSON for a job's checkpoints. */

/** Of rows in flight, which Weir's aligned checkpoints do not store or count. */
const IN_FLIGHT = ["alignment_buffered", "processed_data", "persisted_data"];

export function checkpointStatistics(view: JobView): object {
  const { completed, failed, restored, latestRestore, recent } = historyOf(view);
  const inProgress = recent.filter(({ status }) => status === "IN_PROGRESS").length;
  const done = recent.filter(({ status }) => status === "COMPLETED");
  const latest = (record: CheckpointRecord | undefined): object | null => (record ? checkpointShape(record) : null);
  const sizes = spreadOf(done.map(({ stateBytes = 0 }) => stateBytes));
  return {
    counts: { restored, total: completed + failed + inProgress, in_progress: inProgress, completed, failed },
    summary: {
      checkpointed_size: sizes,
      state_size: sizes,
      end_to_end_duration: spreadOf(done.map(({ durationMs = 0 }) => durationMs)),
      ...Object.fromEntries(IN_FLIGHT.map((name) => [name, spreadOf([])])),
    },
    latest: {
      completed: latest(done.findLast((record) => !isSavepoint(record))),
      savepoint: latest(done.findLast(isSavepoint)),
      failed: latest(recent.findLast(({ status }) => status === "FAILED")),
      restored: latestRestore && {
        id: latestRestore.id,
        restore_timestamp: latestRestore.atMs,
        is_savepoint: !/[\\/]chk-\d+$/.test(latestRestore.path),
        external_path: latestRestore.path,
      },
    },
    history: recent.map(checkpointShape).reverse(),
  };
}

export function checkpointDetails(view: JobView, id: string): object {
  const record = historyOf(view).recent.find((each) => String(each.id) === id);
  if (record === undefined) throw new HttpError(404, `Job ${view.job.id} has no recent checkpoint ${id}.`);
  return checkpointShape(record);
}

export function checkpointConfig(view: JobView): object {
  const { settings } = view.facts.graph;
  if (checkpointing.directory.read(settings) === undefined) throw takesNone(view);
  return {
    mode: "exactly_once",
    interval: checkpointing.interval.read(settings),
    timeout: checkpointing.timeout.read(settings),
    min_pause: checkpointing.minPause.read(settings),
    max_concurrent: 1,
    externalization: { enabled: true, delete_on_cancellation: false },
    unaligned_checkpoints: false,
    aligned_checkpoint_timeout: 0,
    checkpoints_after_tasks_finish: true,
    state_changelog_enabled: false,
  };
}

function historyOf(view: JobView): CheckpointHistory {
  if (view.type === "BATCH") throw takesNone(view);
  return view.facts.stream?.checkpoints ?? { completed: 0, failed: 0, restored: 0, latestRestore: null, recent: [] };
}

function takesNone({ job }: JobView): HttpError {
  return new HttpError(404, `Job ${job.id} takes no checkpoints.`);
}

function isSavepoint({ purpose }: CheckpointRecord): boolean {
  return purpose === "savepoint";
}

function checkpointShape(record: CheckpointRecord): object {
  const { id, status, triggeredMs, durationMs = Date.now() - triggeredMs, stateBytes = 0, path, failure } = record;
  const endMs = Math.round(triggeredMs + durationMs);
  return {
    className: status.toLowerCase(),
    id,
    status,
    is_savepoint: isSavepoint(record),
    savepointFormat: isSavepoint(record) ? "CANONICAL" : null,
    checkpoint_type: isSavepoint(record) ? "SAVEPOINT" : "CHECKPOINT",
    trigger_timestamp: Math.round(triggeredMs),
    latest_ack_timestamp: status === "COMPLETED" ? endMs : -1,
    checkpointed_size: stateBytes,
    state_size: stateBytes,
    end_to_end_duration: Math.round(durationMs),
    ...Object.fromEntries(IN_FLIGHT.map((name) => [name, 0])),
    num_subtasks: record.tasks,
    num_acknowledged_subtasks: record.acknowledgedTasks,
    tasks: {},
    ...(status === "COMPLETED" && { external_path: path }),
    ...(status === "FAILED" && { failure_timestamp: endMs, failure_message: failure }),
  };
}

function spreadOf(values: readonly number[]): object {
  const sorted = values.map(Math.round).sort((a, b) => a - b);
  const at = (share: number): number => sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? 0;
  const avg = Math.round(sum(sorted) / Math.max(1, sorted.length));
  return { min: at(0), max: at(1), avg, p50: at(0.5), p90: at(0.9), p95: at(0.95), p99: at(0.99), p999: at(0.999) };
}
