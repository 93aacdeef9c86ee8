import type { Settings } from "../../options/option.js";
import { DEFAULT_PARALLELISM, SHUFFLE_MODE } from "../../options/planner-options.js";

/** With fewer rows, a task costs more to start than it saves. */
const MIN_ROWS_PER_TASK = 50_000;
/** With more, a failure repeats too much work and the last task runs alone for too long. */
const MAX_ROWS_PER_TASK = 2_000_000;
const MAX_BYTES_PER_TASK = 128 * 2 ** 20;
const MAX_TASKS = 1024;

export interface Sizing {
  /** Whether the user chose the parallelism. */
  readonly isFixed: boolean;
  /** A scan of text also gives its size. */
  tasksFor(rows: number, bytes?: number): number;
}

export function createSizing(settings: Settings, cores: number): Sizing {
  const fixed = DEFAULT_PARALLELISM.read(settings);
  // The tasks around a pipelined shuffle all run at once, so there should be no more of them than cores.
  const most = SHUFFLE_MODE.read(settings) === "ALL_EXCHANGES_PIPELINED" ? cores : MAX_TASKS;
  const bySize = (rows: number, bytes: number): number => {
    const waves = Math.ceil(Math.max(rows / MAX_ROWS_PER_TASK, bytes / MAX_BYTES_PER_TASK) / cores);
    return Math.max(1, Math.min(waves * cores, Math.floor(rows / MIN_ROWS_PER_TASK), most));
  };
  return { isFixed: fixed !== undefined, tasksFor: (rows, bytes = 0) => fixed ?? bySize(rows, bytes) };
}
