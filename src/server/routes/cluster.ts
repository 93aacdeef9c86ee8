import type { FastifyInstance } from "fastify";
import { systemTimeZone } from "../../client/system-zone.js";
import { VERSION } from "../../common/version.js";
import { HttpError } from "../http-error.js";
import { configEntries } from "../shapes/config.js";
import { pathPart, type RouteContext } from "./context.js";

/** The release whose routes these follow. Flink's tools choose their requests by it. */
const FLINK_VERSION = "2.1.0";

/** Flink's routes for the cluster as a whole. */
export function addClusterRoutes(app: FastifyInstance, { jobManager, registry, settings }: RouteContext): void {
  app.get("/health", () => ({}));

  app.get("/config", () => ({
    "refresh-interval": 3000,
    "timezone-name": systemTimeZone(),
    "timezone-offset": -new Date().getTimezoneOffset() * 60_000,
    "flink-version": FLINK_VERSION,
    "flink-revision": `Weir ${VERSION}`,
    features: { "web-submit": false, "web-cancel": true, "web-rescale": true, "web-history": false },
  }));

  app.get("/overview", () => {
    const { taskManagers, totalSlots, freeSlots } = jobManager.resources.demand();
    return {
      taskmanagers: taskManagers.length,
      "slots-total": totalSlots,
      "slots-available": freeSlots,
      "jobs-running": registry.activeJobs().length,
      "jobs-finished": registry.endings.FINISHED,
      "jobs-cancelled": registry.endings.CANCELED,
      "jobs-failed": registry.endings.FAILED,
      "flink-version": FLINK_VERSION,
      "flink-commit": `Weir ${VERSION}`,
    };
  });

  app.get("/jobmanager/config", () => configEntries(settings));

  const taskManagers = (): (Record<string, unknown> & { id: string })[] => {
    const usage = jobManager.resources.demand().taskManagers;
    return jobManager.taskManagers().map(({ id, host, dataPort, slots, cores, memoryBytes, lastHeardMs }) => ({
      id,
      path: `${host}:${dataPort}`,
      dataPort,
      jmxPort: -1,
      // Despite its name, this is a time of day in Flink.
      timeSinceLastHeartbeat: Math.round(lastHeardMs),
      slotsNumber: slots.length,
      freeSlots: slots.length - (usage.find((each) => each.id === id)?.usedSlots ?? 0),
      hardware: { cpuCores: cores, physicalMemory: memoryBytes },
    }));
  };

  app.get("/taskmanagers", () => ({ taskmanagers: taskManagers() }));

  app.get("/taskmanagers/:id", (request) => {
    const id = pathPart(request, "id");
    const found = taskManagers().find((each) => each.id === id);
    if (found === undefined) throw new HttpError(404, `There is no task manager ${id}.`);
    return found;
  });
}
