import type { FastifyInstance } from "fastify";
import { API } from "../../client/remote/protocol.js";
import { JobView } from "../jobs/job-view.js";
import { JOB, type RouteContext, viewOf } from "./context.js";

/** What Flink's routes have no place for. A vertex goes by its number here, as in EXPLAIN and reports. */
export function addWeirRoutes(app: FastifyInstance, context: RouteContext): void {
  const { registry, jobManager } = context;
  const get = (path: string, show: (view: JobView) => object): void =>
    void app.get(`${API}${JOB}${path}`, (request) => show(viewOf(request, context)));

  app.get(`${API}/jobs`, () => ({ jobs: registry.jobs().map((job) => summaryOf(new JobView(job))) }));
  get("", summaryOf);
  get("/report", ({ facts }) => facts.report);
  get("/regions", regionsOf);
  get("/metrics", ({ facts }) => ({ vertices: facts.stream?.metrics ?? [] }));
  get("/rescales", ({ facts }) => ({ rescales: facts.stream?.rescales ?? [] }));
  get("/scaling-decisions", ({ facts }) => ({ decisions: facts.stream?.decisions ?? [] }));

  app.get(`${API}/slots`, () => {
    const tasksBySlot = new Map<number, object[]>();
    for (const job of registry.activeJobs()) {
      for (const { slot, vertex, subtask, attempt, outcome } of job.facts().report.attemptDetails) {
        if (outcome !== "RUNNING") continue;
        tasksBySlot.set(slot, [...(tasksBySlot.get(slot) ?? []), { job: job.id, vertex, subtask, attempt }]);
      }
    }
    const { totalSlots, freeSlots, wantedSlots } = jobManager.resources.demand();
    const slots = jobManager
      .taskManagers()
      .flatMap(({ id: taskManager, slots: ids }) =>
        ids.map((id, index) => ({ id, taskManager, index, tasks: tasksBySlot.get(id) ?? [] })),
      );
    return { totalSlots, freeSlots, wantedSlots, slots };
  });
}

function summaryOf({ job, type, state, facts }: JobView): object {
  const { id, name, startMs, submittedMs = null, ending } = job;
  const status = facts.stream?.status;
  return {
    ...{ id, name, type, state, startMs, submittedMs },
    endMs: ending?.atMs ?? null,
    error: ending?.error?.message ?? null,
    waitingFor: ending === undefined ? facts.waitingFor : null,
    ...(status && { scheduler: status.scheduler, slots: status.slots, wantedSlots: status.wantedSlots }),
  };
}

function regionsOf({ vertices, facts: { graph, report } }: JobView): object {
  return {
    vertices: vertices.map(({ id, name, parallelism, slotSharingGroup }) => ({
      id,
      name,
      parallelism,
      slotSharingGroup,
    })),
    edges: graph.edges.map(({ id, from, to, exchange, distribution }) => ({
      id,
      from,
      to,
      exchange,
      distribution: distribution.kind,
    })),
    regions: report.regionDetails,
  };
}
