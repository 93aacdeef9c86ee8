import { resolve } from "node:path";
import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { API } from "../../client/remote/protocol.js";
import { systemTimeZone } from "../../client/system-zone.js";
import { parseRequest } from "../http-error.js";
import { jsonParameter } from "../jobs/job-record.js";
import { Answer } from "../sessions/answer.js";
import type { SessionPool } from "../sessions/session-pool.js";

const SESSION = `${API}/sessions/:session`;
const STATEMENT = `${SESSION}/scripts/:script/statements/:index`;

const newSession = z.strictObject({
  options: z.record(z.string(), z.string()).default({}),
  timeZone: z.string().default(systemTimeZone),
});

const newScript = z.strictObject({
  text: z.string(),
  name: z.string().optional(),
  fresh: z.boolean().optional(),
  directory: z.string().default("."),
  parameters: z.array(jsonParameter).default([]),
});

const uploadPiece = z.strictObject({
  upload: z.string().max(64),
  base64: z.string(),
  table: z.strictObject({ name: z.string(), columns: z.string() }).optional(),
});

const execution = z.strictObject({ detached: z.boolean().default(false) });
const inSession = z.object({ session: z.string() });
const inScript = inSession.extend({ script: z.coerce.number().int(), index: z.coerce.number().int() });

/** SQL over HTTP: a session holds scripts, whose statements the client runs one by one. */
export function addSessionRoutes(app: FastifyInstance, pool: SessionPool): void {
  app.post(`${API}/sessions`, ({ body }) => ({
    session: pool.open(parseRequest(newSession, body)),
    idleTimeoutMs: pool.idleTimeoutMs,
  }));

  app.post(`${SESSION}/heartbeat`, ({ params }) => {
    pool.use(parseRequest(inSession, params).session);
    return {};
  });

  app.delete(SESSION, async ({ params }) => {
    await pool.close(parseRequest(inSession, params).session);
    return {};
  });

  app.post(`${SESSION}/scripts`, ({ params, body }) => {
    const script = parseRequest(newScript, body);
    const session = pool.use(parseRequest(inSession, params).session);
    return session.prepare({ ...script, directory: resolve(script.directory) });
  });

  app.post(`${SESSION}/uploads`, async ({ params, body }) => {
    await pool.use(parseRequest(inSession, params).session).upload(parseRequest(uploadPiece, body));
    return {};
  });

  app.post(STATEMENT, ({ params, body, headers }, reply) => {
    const { session, script, index } = parseRequest(inScript, params);
    const { detached } = parseRequest(execution, body);
    pool.use(session).execute(script, index, detached, () => {
      for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, value!);
      const answer = new Answer(reply.hijack().raw, headers.accept);
      pool.use(session, answer.closed);
      return answer;
    });
  });

  for (const action of ["stop", "cancel"] as const) {
    app.post(`${STATEMENT}/${action}`, async ({ params }, reply) => {
      const { session, script, index } = parseRequest(inScript, params);
      await pool.use(session).execution(script, index)?.[action]();
      return reply.code(202).send({});
    });
  }
}
