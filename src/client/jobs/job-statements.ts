import { JobError, SqlError } from "../../common/errors.js";
import { STRING, timestampLtz } from "../../data/types.js";
import { checkpointing } from "../../options/runtime-options.js";
import { conceal } from "../../options/variables.js";
import type { RunningStream } from "../../runtime/cluster/cluster.js";
import { parseLocation } from "../../runtime/storage/location.js";
import type { StopJob } from "../../sql/ast.js";
import { type JobContext, onAbort } from "../job.js";
import { type Outcome, type ResultSet, resultOfRows } from "../outcome.js";
import type { ListedJob } from "./job-list.js";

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

/** By its id, or else by the name or the start of the id of a job that has not ended. */
function findJob(jobs: readonly ListedJob[], given: string): ListedJob {
  const isMeant = ({ id }: ListedJob): boolean => given.length >= 4 && id.startsWith(given);
  const active = jobs.filter(({ hasEnded }) => !hasEnded);
  const named = active.filter(({ name }) => name === given || name === conceal(given));
  const found = named.length > 0 ? named : active.filter(isMeant);
  if (found.length === 1) return found[0];
  if (found.length > 1) {
    throw new JobError(`'${given}' could mean any of ${found.map(({ id }) => id).join(", ")}. Give one of these.`);
  }
  const ended = jobs.find(isMeant);
  if (ended !== undefined) throw new JobError(`Job ${ended.id} has ended: it is ${ended.status}.`);
  throw new JobError(`No running job has the name or id '${given}'. SHOW JOBS lists those that there are.`);
}

function savepointFolder(stream: RunningStream, { planning }: JobContext): string {
  const option = checkpointing.savepointDirectory;
  const folder = option.read(planning.settings) ?? option.read(stream.currentGraph().settings);
  if (folder === undefined) throw new SqlError(`A savepoint needs a folder. First SET '${option.key}' to one.`);
  return parseLocation(folder, `Option '${option.key}'`, planning.directory);
}
