import { setTimeout as delay } from "node:timers/promises";
import { findActiveJob } from "../client/jobs/job-list.js";
import { showJobs } from "../client/jobs/job-statements.js";
import { parseTarget } from "../client/open-target.js";
import { splitCredentials } from "../client/remote/credentials.js";
import { API } from "../client/remote/protocol.js";
import { RestClient, UnreachableError } from "../client/remote/rest-client.js";
import { JobError } from "../common/errors.js";
import { systemTimeZone } from "../client/system-zone.js";
import { rest } from "../options/server-options.js";
import { parseLocation } from "../runtime/storage/location.js";
import { asUsage, type Flags, UsageError } from "./flags.js";
import { present } from "./present.js";
import { Progress } from "./progress.js";
import { printNote, printResult } from "./terminal.js";

const POLL_MS = 100;

interface JobSummary {
  readonly id: string;
  readonly name: string;
  readonly state: string;
  readonly startMs: number;
  readonly endMs: number | null;
  readonly error: string | null;
  readonly waitingFor: string | null;
}

interface OperationStatus {
  readonly operation: { location?: string | null; "failure-cause"?: { "stack-trace": string } } | null;
}

export async function listJobs(all: boolean, flags: Flags): Promise<void> {
  const jobs = (await jobsOf(clientFor(flags))).filter(({ endMs }) => all || endMs === null);
  const listed = jobs.map((job) => ({ ...job, status: job.state, note: job.error ?? job.waitingFor }));
  const progress = new Progress(false);
  await present(showJobs(listed, systemTimeZone()), { ...flags, maxWidth: Infinity }, progress).finally(() =>
    progress.stop(),
  );
}

export async function cancelJob(job: string, flags: Flags): Promise<void> {
  const client = clientFor(flags);
  const id = await findJob(client, job);
  await client.call("PATCH", `/jobs/${id}?mode=cancel`);
  try {
    while ((await client.call<JobSummary>("GET", `${API}/jobs/${id}`)).endMs === null) await delay(POLL_MS);
  } catch (error) {
    // A job manager with --job ends with its job.
    if (!(error instanceof UnreachableError)) throw error;
  }
  printNote(`Cancelled job ${id}.`);
}

export async function takeSavepoint(job: string, directory: string | undefined, flags: Flags): Promise<void> {
  const client = clientFor(flags);
  const id = await findJob(client, job);
  await printResult(`${await save(client, id, "savepoints", { "target-directory": locationOf(directory) })}\n`);
}

export async function stopJob(job: string, directory: string | undefined, drain: boolean, flags: Flags): Promise<void> {
  const client = clientFor(flags);
  const id = await findJob(client, job);
  const location = await save(client, id, "stop", { targetDirectory: locationOf(directory), drain });
  printNote(`Stopped job ${id}.${location === null ? " There is no checkpoint to resume from." : ""}`);
  if (location !== null) await printResult(`${location}\n`);
}

function clientFor({ target = `http://127.0.0.1:${rest.port.defaultText}`, define }: Flags): RestClient {
  const { engine, url } = asUsage("", () => parseTarget(target));
  if (engine === "flink")
    throw new UsageError("This command is for a Weir cluster. On Flink, run SHOW JOBS or STOP JOB, or use `flink`.");
  return new RestClient(
    url,
    asUsage("", () => splitCredentials(define)),
  );
}

async function jobsOf(client: RestClient): Promise<JobSummary[]> {
  return (await client.call<{ jobs: JobSummary[] }>("GET", `${API}/jobs`)).jobs;
}

/** By its id, or else by the name or the start of the id of a job that has not ended. */
async function findJob(client: RestClient, given: string): Promise<string> {
  if (/^[\da-f]{32}$/.test(given)) return given;
  const active = (await jobsOf(client)).filter(({ endMs }) => endMs === null);
  return findActiveJob(active, given, "`weir list`").id;
}

/** A relative path starts here, not in the job manager's folder. */
function locationOf(directory: string | undefined): string | undefined {
  return directory === undefined ? undefined : asUsage("", () => parseLocation(directory, "The directory"));
}

async function save(client: RestClient, id: string, route: string, body: object): Promise<string | null> {
  const { "request-id": request } = await client.call<{ "request-id": string }>("POST", `/jobs/${id}/${route}`, body);
  for (;;) {
    const { operation } = await client.call<OperationStatus>("GET", `/jobs/${id}/savepoints/${request}`);
    if (operation?.["failure-cause"]) throw new JobError(operation["failure-cause"]["stack-trace"]);
    if (operation !== null) return operation.location ?? null;
    await delay(POLL_MS);
  }
}
