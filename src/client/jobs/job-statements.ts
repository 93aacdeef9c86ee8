import { JobError, SqlError } from "../../common/errors.js";
import { STRING, timestampLtz } from "../../data/types.js";
import { checkpointing } from "../../options/runtime-options.js";
import { conceal } from "../../options/variables.js";
import type { RunningStream } from "../../runtime/cluster/cluster.js";
import { parseLocation } from "../../runtime/storage/location.js";
import type { StopJob } from "../../sql/ast.js";
import { onAbort } from "../../common/abort.js";
import { type JobContext } from "../job.js";
import { type Outcome, type ResultSet, resultOfRows } from "../outcome.js";
import { findActiveJob, type ListedJob, startsId } from "./job-list.js";

/** Flink's columns, and a note. */
export function showJobs(
  jobs: readonly Pick<ListedJob, "id" | "name" | "status" | "startMs" | "note">[],
  timeZone: string,
): ResultSet {
  const columns = ["job id", "job name", "status", "start time", "note"].map((name) => ({
    name,
    type: name === "start time" ? timestampLtz(3) : STRING,
  }));
  const rows = jobs.map((job) => [job.id, conceal(job.name), job.status, job.startMs, job.note ?? ""]);
  return { ...resultOfRows(columns, rows), timeZone };
}

/** Stops a stream in good order, unless the signal cancels it meanwhile. A batch can only be cancelled. */
export async function stopJob(request: StopJob, jobs: readonly ListedJob[], context: JobContext): Promise<Outcome> {
  const job = findJob(jobs, request.job);
  const { stream } = job;
  if (stream === undefined) {
    if (request.savepoint)
      throw new SqlError(`Job ${job.id} is not a running stream, and so has no savepoint to take.`);
    await job.cancel();
    return null;
  }
  const directory = request.savepoint ? savepointFolder(stream, context) : undefined;
  const stopListening = onAbort(context.signal, () => stream.cancel());
  try {
    if (directory === undefined) {
      stream.stop();
      await job.whileStopping(stream.result);
      return null;
    }
    const path = await job.whileStopping(stream.stopWithSavepoint({ directory, drain: request.drain }));
    return resultOfRows([{ name: "savepoint path", type: STRING }], [[conceal(path)]]);
  } finally {
    stopListening();
  }
}

function findJob(jobs: readonly ListedJob[], given: string): ListedJob {
  const active = jobs.filter(({ hasEnded }) => !hasEnded);
  const ended = jobs.find(({ id, hasEnded }) => hasEnded && startsId(given, id));
  if (ended !== undefined && !active.some(({ id, name }) => name === given || startsId(given, id))) {
    throw new JobError(`Job ${ended.id} has ended: it is ${ended.status}.`);
  }
  return findActiveJob(active, given, "SHOW JOBS");
}

function savepointFolder(stream: RunningStream, { planning }: JobContext): string {
  const option = checkpointing.savepointDirectory;
  const folder = option.read(planning.settings) ?? option.read(stream.currentGraph().settings);
  if (folder === undefined) throw new SqlError(`A savepoint needs a folder. First SET '${option.key}' to one.`);
  return parseLocation(folder, `Option '${option.key}'`, planning.directory);
}
