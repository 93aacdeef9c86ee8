import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { HttpError, parseRequest } from "../http-error.js";
import { JobView, vertexId } from "../jobs/job-view.js";
import { configEntries, jobConfig } from "../shapes/config.js";
import { jobDetails, jobExceptions, jobOverview, jobPlan, vertexDetails } from "../shapes/job.js";
import {
  AGGREGATES,
  aggregateMetrics,
  jobMetrics,
  type Metrics,
  selectMetrics,
  taskMetrics,
} from "../shapes/metrics.js";
import { JOB, jobOf, pathPart, type RouteContext, viewOf } from "./context.js";

const VERTEX = `${JOB}/vertices/:vertex`;

const list = z.string().transform((text) => text.split(","));
const metricsQuery = z.object({ get: list.optional(), agg: list.pipe(z.array(z.enum(AGGREGATES))).optional() });
const exceptionsQuery = z.object({ maxExceptions: z.coerce.number().int().positive().default(20) });
const cancelQuery = z.object({ mode: z.literal("cancel").optional() });
const requirements = z.record(
  z.string(),
  z.object({ parallelism: z.object({ lowerBound: z.int(), upperBound: z.int() }) }),
);

/** Flink's routes for jobs, their vertices and their resources. */
export function addJobRoutes(app: FastifyInstance, context: RouteContext): void {
  const { registry } = context;
  const views = (): JobView[] => registry.jobs().map((job) => new JobView(job));
  const get = (path: string, show: (view: JobView, request: FastifyRequest) => object): void =>
    void app.get(path, (request) => show(viewOf(request, context), request));

  app.get("/jobs", () => ({ jobs: views().map(({ job, state }) => ({ id: job.id, status: state })) }));
  app.get("/jobs/overview", () => ({ jobs: views().map(jobOverview) }));
  get(JOB, jobDetails);
  get(`${JOB}/status`, ({ state }) => ({ status: state }));
  get(`${JOB}/plan`, (view) => ({ plan: jobPlan(view) }));
  get(`${JOB}/config`, jobConfig);
  get(`${JOB}/jobmanager/config`, ({ facts }) => configEntries(facts.graph.settings));
  get(`${JOB}/exceptions`, (view, { query }) =>
    jobExceptions(view, parseRequest(exceptionsQuery, query).maxExceptions),
  );
  get(`${JOB}/metrics`, (view, { query }) => selectMetrics(jobMetrics(view), parseRequest(metricsQuery, query).get));
  get(VERTEX, (view, request) => vertexDetails(view, view.vertex(pathPart(request, "vertex"))));

  const metricsByTask = (view: JobView, request: FastifyRequest): Metrics[] =>
    view.tasksOf(view.vertex(pathPart(request, "vertex"))).map(taskMetrics);

  get(`${VERTEX}/metrics`, (view, request) => {
    const all = metricsByTask(view, request).flatMap((metrics, subtask) =>
      Object.entries(metrics).map(([name, value]) => [`${subtask}.${name}`, value] as const),
    );
    return selectMetrics(Object.fromEntries(all), parseRequest(metricsQuery, request.query).get);
  });

  get(`${VERTEX}/subtasks/metrics`, (view, request) => {
    const { get: names, agg } = parseRequest(metricsQuery, request.query);
    return aggregateMetrics(metricsByTask(view, request), names, agg);
  });

  app.patch(JOB, async (request, reply) => {
    parseRequest(cancelQuery, request.query);
    const job = jobOf(request, context);
    const state = job.ending?.state;
    if (state === undefined) await job.cancel();
    else if (state !== "CANCELED") throw new HttpError(409, `Job ${job.id} has ended: it is ${state}.`);
    return reply.code(202).send({});
  });

  get(`${JOB}/resource-requirements`, ({ job, facts }) => {
    const bounds = facts.stream?.requirements ?? job.stream().requirements();
    return Object.fromEntries([...bounds].map(([vertex, parallelism]) => [vertexId(vertex), { parallelism }]));
  });

  app.put(`${JOB}/resource-requirements`, async (request) => {
    const view = viewOf(request, context);
    const stream = view.job.stream();
    const wanted = Object.entries(parseRequest(requirements, request.body));
    const bounds = new Map(wanted.map(([id, { parallelism }]) => [view.vertex(id).id, parallelism]));
    stream.setRequirements(bounds, "The resource requirements were changed over REST.");
    await view.job.keptBounds?.save(stream.requirements());
    return {};
  });

  app.patch(`${JOB}/rescaling`, () => {
    throw new HttpError(503, "Rescaling by this route is disabled, as in Flink. PUT the job's resource-requirements.");
  });
}
