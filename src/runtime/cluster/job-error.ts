import { CancelledError, JobError } from "../../common/errors.js";
import { asSentence } from "../../common/sentences.js";
import type { AnyJobGraph } from "../../planner/job-graph.js";
import type { JobOutcome } from "../scheduler/events.js";
import type { TaskError } from "../tasks/protocol.js";
import { reviveError } from "../tasks/task-error.js";
import { MAX_THREADS } from "./resources/slot-holder.js";

/** What the client is told about a job that did not finish. `cause` is that of its last failure. */
export function errorFor(
  outcome: Exclude<JobOutcome, { kind: "finished" }>,
  graph: AnyJobGraph,
  cause?: TaskError,
): Error {
  switch (outcome.kind) {
    case "cancelled":
      return new CancelledError();
    case "too-few-slots": {
      const { needed, available } = outcome;
      const remedy = needed > MAX_THREADS ? "Lower" : `Allow ${needed} slots, lower`;
      return new JobError(
        `The job needs ${needed} slots for its largest pipelined region, but only ${available} ` +
          `${available === 1 ? "is" : "are"} available. ${remedy} the parallelism, or set ` +
          `'execution.batch-shuffle-mode' to 'ALL_EXCHANGES_BLOCKING'.`,
      );
    }
    case "failed": {
      const error = reviveError(cause!);
      if (cause!.kind === "sql" || cause!.kind === "data") return error;
      const { task } = outcome.attempt;
      const { name, parallelism } = graph.vertices.find(({ id }) => id === task.vertex)!;
      const sentence = asSentence(error.message);
      const why = isRetryable(cause!) ? ` The job gave up because ${outcome.reason}.` : "";
      return new JobError(`Task '${name}' (${task.subtask + 1}/${parallelism}) failed: ${sentence}${why}`, {
        cause: error,
      });
    }
  }
}

export function isRetryable({ kind }: TaskError): boolean {
  return !["sql", "data", "memory", "heap"].includes(kind);
}
