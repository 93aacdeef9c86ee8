import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { parseRequest } from "../http-error.js";
import { JOB, jobOf, type RouteContext, viewOf } from "../routes/context.js";
import { clusterModel } from "./cluster-model.js";
import { jobModel, type PlaceOf, timelineModel } from "./job-model.js";
import { LoadHistory } from "./load-history.js";
import type { HistoryModel } from "./model.js";

const DATA = "/dashboard/data";

const ASSETS = [
  ["/", "index.html", "text/html"],
  ["/dashboard/app.js", "app.js", "text/javascript"],
  ["/dashboard/style.css", "style.css", "text/css"],
  ["/dashboard/icon.svg", "icon.svg", "image/svg+xml"],
  ["/dashboard/licences.txt", "licences.txt", "text/plain"],
] as const;

const historyQuery = z.object({ vertex: z.coerce.number().int().optional() });

/** The page and what it shows. It acts through the public routes. */
export function addDashboardRoutes(app: FastifyInstance, context: RouteContext): void {
  const root = dirname(createRequire(import.meta.url).resolve("weir-sql/package.json"));
  for (const [path, file, type] of ASSETS) {
    // These are the same for everyone, and the page must load in order to ask for the token.
    app.get(path, { config: { needsNoToken: true } }, async (_, reply) =>
      reply.type(`${type}; charset=utf-8`).send(await readFile(join(root, "dist", "web", file))),
    );
  }

  const history = new LoadHistory(context.registry);
  app.addHook("onClose", () => history.close());

  // A lost task manager's slots are no longer known.
  const placeOf: PlaceOf = ({ slot, taskManager = "unknown" }) => {
    const index = context.jobManager.resources.locate(slot)?.index;
    return index === undefined ? taskManager : `${taskManager}, slot ${index}`;
  };

  app.get(`${DATA}/cluster`, () => clusterModel(context));
  app.get(`${DATA}${JOB}`, (request) => jobModel(viewOf(request, context), placeOf));
  app.get(`${DATA}${JOB}/timeline`, (request) => timelineModel(viewOf(request, context), placeOf));
  app.get(`${DATA}${JOB}/history`, (request): HistoryModel => {
    const { vertex } = parseRequest(historyQuery, request.query);
    return { samples: history.samplesOf(jobOf(request, context), vertex) };
  });
}
