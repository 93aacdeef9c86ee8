import { VERSION } from "../../common/version.js";
import { JobView } from "../jobs/job-view.js";
import type { RouteContext } from "../routes/context.js";
import { jobSummary, shownName } from "./job-model.js";
import type { ClusterModel, SlotTask } from "./model.js";

export function clusterModel({ jobManager, registry }: RouteContext): ClusterModel {
  const views = registry.jobs().map((job) => new JobView(job));
  const tasks = tasksBySlot(views.filter(({ job }) => job.ending === undefined));
  const { totalSlots, freeSlots, wantedSlots } = jobManager.resources.demand();
  return {
    version: VERSION,
    slots: { total: totalSlots, free: freeSlots, wanted: wantedSlots },
    taskManagers: jobManager.taskManagers().map(({ id, host, dataPort, cores, memoryBytes, lastHeardMs, slots }) => ({
      id,
      address: dataPort < 0 ? null : `${host}:${dataPort}`,
      cores,
      memoryBytes,
      silentMs: Math.max(0, Date.now() - lastHeardMs),
      slots: slots.map((slot) => tasks.get(slot) ?? []),
    })),
    jobs: views.map(jobSummary),
  };
}

function tasksBySlot(views: readonly JobView[]): Map<number, SlotTask[]> {
  const bySlot = new Map<number, SlotTask[]>();
  for (const view of views) {
    for (const vertex of view.vertices) {
      const { id, parallelism } = vertex;
      for (const { subtask, attempt } of view.tasksOf(vertex)) {
        if (attempt?.outcome !== "RUNNING") continue;
        const task = { job: view.job.id, vertex: id, name: shownName(vertex), subtask, parallelism };
        bySlot.set(attempt.slot, [...(bySlot.get(attempt.slot) ?? []), task]);
      }
    }
  }
  return bySlot;
}
