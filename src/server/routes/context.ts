import type { FastifyRequest } from "fastify";
import type { Settings } from "../../options/option.js";
import type { JobManager } from "../../runtime/cluster/job-manager.js";
import type { JobRegistry } from "../jobs/job-registry.js";
import { JobView } from "../jobs/job-view.js";
import type { Operations } from "../jobs/operations.js";
import type { RegisteredJob } from "../jobs/registered-job.js";

/** What the routes show and control. It may be an embedded cluster's. */
export interface RouteContext {
  readonly jobManager: Pick<JobManager, "resources" | "taskManagers">;
  readonly registry: JobRegistry;
  readonly operations: Operations;
  readonly settings: Settings;
}

export const JOB = "/jobs/:job";

export function pathPart({ params }: FastifyRequest, name: string): string {
  return (params as Record<string, string>)[name];
}

export function jobOf(request: FastifyRequest, { registry }: RouteContext): RegisteredJob {
  return registry.find(pathPart(request, "job"));
}

export function viewOf(request: FastifyRequest, context: RouteContext): JobView {
  return new JobView(jobOf(request, context));
}
