import type { FastifyInstance } from "fastify";
import { addDashboardRoutes } from "../dashboard/routes.js";
import { addCheckpointRoutes } from "./checkpoints.js";
import { addClusterRoutes } from "./cluster.js";
import type { RouteContext } from "./context.js";
import { addJobRoutes } from "./jobs.js";
import { addPolicyRoutes } from "./policy.js";
import { addPrometheusRoute } from "./prometheus.js";
import { addWeirRoutes } from "./weir.js";

/** Every route that shows or controls a cluster and its jobs. */
export function addRoutes(app: FastifyInstance, context: RouteContext): void {
  for (const add of [
    addClusterRoutes,
    addJobRoutes,
    addCheckpointRoutes,
    addWeirRoutes,
    addPolicyRoutes,
    addPrometheusRoute,
    addDashboardRoutes,
  ])
    add(app, context);
}
