import { type AnyVertex, isStreamVertex } from "../../planner/job-graph.js";
import { Profiler } from "../operators/profile.js";
import type { Deployment, TaskMetrics } from "./protocol.js";
import type { TaskControl } from "./task-control.js";
import type { SlotServices } from "./task-environment.js";

/** What one task is run with under EXPLAIN ANALYZE. */
export interface Profiling {
  readonly services: SlotServices;
  complete(metrics: TaskMetrics): TaskMetrics;
}

export function profile(
  plain: SlotServices,
  { waitedMs }: TaskControl,
  vertex: AnyVertex,
  { tasks }: Deployment,
): Profiling {
  const profiler = new Profiler(() => performance.now() - waitedMs.input - waitedMs.credit);
  const measured: Partial<SlotServices> = isStreamVertex(vertex)
    ? {
        createStreamChain: async (_, context) =>
          profiler.atEnds(await plain.createStreamChain!(vertex, context, profiler)),
      }
    : { createChain: async (_, context) => profiler.atEnds(await profiler.createChain(vertex, context)) };
  // Between its operators' steps, a task that shares its slot also waits for the others' turns.
  const isAlone = tasks.length === 1 && !isStreamVertex(vertex);
  return {
    services: { ...plain, ...measured },
    complete: (metrics) => ({ ...metrics, profile: profiler.result(isAlone ? metrics.busyMs : undefined) }),
  };
}
