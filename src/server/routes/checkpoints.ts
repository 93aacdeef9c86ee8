import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { checkpointing } from "../../options/runtime-options.js";
import type { RunningStream } from "../../runtime/cluster/cluster.js";
import { parseLocation } from "../../runtime/storage/location.js";
import { HttpError, parseRequest } from "../http-error.js";
import type { RegisteredJob } from "../jobs/registered-job.js";
import { checkpointConfig, checkpointDetails, checkpointStatistics } from "../shapes/checkpoints.js";
import { JOB, jobOf, pathPart, type RouteContext, viewOf } from "./context.js";

const triggered = z.object({
  triggerId: z
    .string()
    .regex(/^[\da-f]{32}$/)
    .nullish(),
});
const checkpointRequest = triggered.extend({ checkpointType: z.enum(["CONFIGURED", "FULL"]).nullish() }).strict();
/** Weir has one format, which serves for both of Flink's. */
const saving = triggered.extend({ formatType: z.enum(["CANONICAL", "NATIVE"]).nullish() });
const savepointRequest = saving
  .extend({ "target-directory": z.string().nullish(), "cancel-job": z.boolean().nullish() })
  .strict();
const stopRequest = saving.extend({ targetDirectory: z.string().nullish(), drain: z.boolean().nullish() }).strict();

type Work = (job: RegisteredJob, stream: RunningStream) => Promise<object>;

/** Flink's routes for checkpoints and savepoints. A POST gives an id, under which its outcome appears. */
export function addCheckpointRoutes(app: FastifyInstance, context: RouteContext): void {
  const { operations } = context;

  function post<Body extends z.infer<typeof triggered>>(
    route: string,
    scope: string,
    schema: z.ZodType<Body>,
    plan: (body: Body) => Work,
  ): void {
    app.post(`${JOB}/${route}`, (request, reply) => {
      const body = parseRequest(schema, request.body);
      const job = jobOf(request, context);
      const id = operations.start(
        `${job.id}/${scope}`,
        () => plan(body)(job, job.stream()),
        body.triggerId ?? undefined,
      );
      return reply.code(202).send({ "request-id": id });
    });
  }

  const status = (scope: string) => (request: FastifyRequest) =>
    operations.status(`${pathPart(request, "job")}/${scope}`, pathPart(request, "request"));

  app.get(`${JOB}/checkpoints`, (request) => checkpointStatistics(viewOf(request, context)));
  app.get(`${JOB}/checkpoints/config`, (request) => checkpointConfig(viewOf(request, context)));
  app.get(`${JOB}/checkpoints/details/:id`, (request) =>
    checkpointDetails(viewOf(request, context), pathPart(request, "id")),
  );
  app.get(`${JOB}/checkpoints/:request`, status("checkpoints"));
  app.get(`${JOB}/savepoints/:request`, status("savepoints"));

  post("checkpoints", "checkpoints", checkpointRequest, () => async (_, stream) => ({
    checkpointId: (await stream.checkpoint()).id,
  }));

  post("savepoints", "savepoints", savepointRequest, (body) => (job, stream) => {
    const directory = folderFor(job, body["target-directory"]);
    if (directory === undefined) throw needsFolder();
    // Cancelling would let output that follows the savepoint be committed, and so be repeated by a restore.
    const saved = body["cancel-job"]
      ? job.whileStopping(stream.stopWithSavepoint({ directory }))
      : stream.savepoint(directory);
    return saved.then((location) => ({ location }));
  });

  post("stop", "savepoints", stopRequest, ({ targetDirectory, drain }) => (job, stream) => {
    const directory = folderFor(job, targetDirectory);
    if (directory === undefined && drain) throw needsFolder();
    const stopped =
      directory === undefined
        ? stopAtCheckpoint(stream)
        : stream.stopWithSavepoint({ directory, drain: drain ?? false });
    return job.whileStopping(stopped).then((location) => ({ location }));
  });
}

async function stopAtCheckpoint(stream: RunningStream): Promise<string | null> {
  stream.stop();
  return (await stream.result).checkpoint;
}

function folderFor(job: RegisteredJob, given: string | null | undefined): string | undefined {
  const text = given ?? checkpointing.savepointDirectory.read(job.facts().graph.settings);
  return text === undefined ? undefined : parseLocation(text, "The savepoint's directory");
}

function needsFolder(): HttpError {
  return new HttpError(
    400,
    `Name a directory for the savepoint, as the job has no '${checkpointing.savepointDirectory.key}'.`,
  );
}
