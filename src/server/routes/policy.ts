import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { API } from "../../client/remote/protocol.js";
import type { PolicyRelay } from "../../runtime/autoscaler/policy-relay.js";
import { HttpError, parseRequest } from "../http-error.js";
import { JOB, jobOf, type RouteContext } from "./context.js";

/** A request for a question waits this long for one. */
const POLL_MS = 20_000;

const answer = z.object({ targets: z.record(z.string(), z.number()), reason: z.string().optional() });
const reply = z.union([
  z.object({ id: z.int(), answer: answer.nullable() }),
  z.object({ id: z.int(), error: z.string() }),
]);

/** How a rescaling policy that lives in a client is asked. */
export function addPolicyRoutes(app: FastifyInstance, context: RouteContext): void {
  function relayOf(request: FastifyRequest): PolicyRelay {
    const job = jobOf(request, context);
    if (job.relay !== undefined && job.ending === undefined) return job.relay;
    throw new HttpError(409, `Job ${job.id} is not waiting for a client's policy.`);
  }

  app.post(`${API}${JOB}/policy/question`, async (request, { raw }) => {
    const relay = relayOf(request);
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), POLL_MS);
    raw.once("close", () => patience.abort());
    return { question: await relay.question(patience.signal).finally(() => clearTimeout(timer)) };
  });

  app.post(`${API}${JOB}/policy/answer`, (request) => {
    const { id, ...given } = parseRequest(reply, request.body);
    relayOf(request).answer(id, given);
    return {};
  });
}
