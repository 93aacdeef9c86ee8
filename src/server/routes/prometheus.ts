import type { FastifyInstance } from "fastify";
import { collectDefaultMetrics, Counter, Gauge, Registry } from "prom-client";
import { maskSecrets } from "../../sql/catalog/secrets.js";
import { JobView } from "../jobs/job-view.js";
import { jobMetrics, taskMetrics } from "../shapes/metrics.js";
import type { RouteContext } from "./context.js";

/** Its name here, what it is, and what its value is multiplied by. Totals are counters. */
type Definition = readonly [name: string, help: string, factor?: number];

/** By Flink's name. */
const OF_JOBS: Record<string, Definition> = {
  numRestarts: ["job_restarts_total", "Failures that the job has recovered from"],
  numberOfCompletedCheckpoints: ["job_checkpoints_completed_total", "Checkpoints that completed"],
  numberOfFailedCheckpoints: ["job_checkpoints_failed_total", "Checkpoints that failed"],
  lastCheckpointDuration: ["job_last_checkpoint_duration_seconds", "The time that the last checkpoint took", 1e-3],
  lastCheckpointSize: ["job_last_checkpoint_size_bytes", "The state in the last checkpoint"],
  numLateRecordsDropped: ["job_late_records_total", "Rows dropped for being late"],
};

const OF_TASKS: Record<string, Definition> = {
  numRecordsIn: ["task_records_in_total", "Rows that the task's current attempt has taken"],
  numRecordsOut: ["task_records_out_total", "Rows that the task's current attempt has given"],
  accumulateBusyTimeMs: ["task_busy_seconds_total", "Time spent working", 1e-3],
  accumulateBackPressuredTimeMs: ["task_back_pressured_seconds_total", "Time spent waiting to send", 1e-3],
  accumulateIdleTimeMs: ["task_idle_seconds_total", "Time spent waiting for input", 1e-3],
  pendingRecords: ["task_pending_records", "Records that a source has yet to read"],
  currentOutputWatermark: ["task_watermark_seconds", "The last watermark sent, since 1970", 1e-3],
};

type Labels = Record<string, string | number>;
type Sample = (definition: Definition, value: number, labels?: Labels) => void;

/** Each scrape is made afresh, so that the series of a job end with it. */
export function addPrometheusRoute(app: FastifyInstance, context: RouteContext): void {
  const ofProcess = new Registry();
  collectDefaultMetrics({ register: ofProcess });
  app.get("/metrics", async (_, reply) => {
    const scrape = new Registry();
    measure(context, ([short, help, factor = 1], value, labels = {}) => {
      const name = `weir_${short}`;
      const kind = name.endsWith("_total") ? Counter : Gauge;
      const metric =
        scrape.getSingleMetric(name) ?? new kind({ name, help, labelNames: Object.keys(labels), registers: [scrape] });
      (metric as Counter | Gauge).inc(labels, value * factor);
    });
    return reply.type(scrape.contentType).send(await Registry.merge([scrape, ofProcess]).metrics());
  });
}

function measure({ jobManager, registry }: RouteContext, sample: Sample): void {
  const { taskManagers, totalSlots, freeSlots, wantedSlots } = jobManager.resources.demand();
  const jobs = registry.activeJobs();
  sample(["task_managers", "Registered task managers"], taskManagers.length);
  sample(["slots", "Slots of all task managers"], totalSlots);
  sample(["slots_free", "Slots that no job holds"], freeSlots);
  sample(["slots_wanted", "Slots that the jobs hold or could use"], wantedSlots);
  sample(["jobs_active", "Jobs that run or wait"], jobs.length);
  for (const [state, count] of Object.entries(registry.endings)) {
    sample(["jobs_ended_total", "Jobs that have ended"], count, { state });
  }
  for (const job of jobs) measureJob(new JobView(job), sample);
}

function measureJob(view: JobView, sample: Sample): void {
  const ofJob = { job_id: view.job.id, job_name: maskSecrets(view.job.name) };
  const sampleAll = (definitions: typeof OF_JOBS, values: Readonly<Record<string, number>>, labels: Labels): void => {
    for (const [name, value] of Object.entries(values))
      if (name in definitions) sample(definitions[name], value, labels);
  };
  sample(
    ["job_running", "1 while the job runs, 0 while it waits or restarts"],
    Number(view.state === "RUNNING"),
    ofJob,
  );
  sampleAll(OF_JOBS, jobMetrics(view), ofJob);
  // A batch's many short tasks would each leave a series behind.
  for (const vertex of view.type === "STREAMING" ? view.vertices : []) {
    const ofVertex = { ...ofJob, vertex: vertex.id };
    sample(["vertex_parallelism", "The tasks of a vertex"], vertex.parallelism, ofVertex);
    for (const task of view.tasksOf(vertex))
      sampleAll(OF_TASKS, taskMetrics(task), { ...ofVertex, subtask: task.subtask });
  }
}
