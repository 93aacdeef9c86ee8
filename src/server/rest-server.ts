import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from "fastify";
import { describeError, VERSION_HEADER } from "../client/remote/protocol.js";
import { WeirError } from "../common/errors.js";
import { VERSION } from "../common/version.js";
import type { Settings } from "../options/option.js";
import { rest } from "../options/server-options.js";
import type { Security } from "../runtime/cluster/transport/security.js";
import { maskSecrets } from "../sql/catalog/secrets.js";
import { checkAccess } from "./access.js";
import { HttpError } from "./http-error.js";
import { depthRefusal } from "./json-depth.js";

export type Log = (line: string) => void;

declare module "fastify" {
  interface FastifyContextConfig {
    readonly needsNoToken?: boolean;
  }
}

/** A page loads nothing from elsewhere, cannot be framed, and cannot turn a string into markup. */
const CONTENT_POLICY = [
  "default-src 'none'",
  ...["script-src", "style-src", "img-src", "connect-src"].map((kind) => `${kind} 'self'`),
  ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((kind) => `${kind} 'none'`),
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  [VERSION_HEADER]: VERSION,
  "cache-control": "no-store",
  "content-security-policy": CONTENT_POLICY,
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};
/** For the whole of a request to arrive. */
const REQUEST_MS = 60_000;

/** A server without routes, with the rules that hold for all of them: access, limits, errors and secrets. */
export function createRestServer(settings: Settings, security: Security, log: Log): FastifyInstance {
  const bodyLimit = Math.max(1, Math.floor(rest.maxRequestBytes.read(settings)));

  function refusalOf(error: Error): HttpError {
    if (error instanceof HttpError) return error;
    if (error instanceof WeirError) return new HttpError(400, error.message);
    const { statusCode = 500 } = error as FastifyError;
    if (statusCode === 413) {
      return new HttpError(413, `The request is larger than '${rest.maxRequestBytes.key}' (${bodyLimit} bytes).`);
    }
    if (statusCode === 415) return new HttpError(415, "A request's body must be 'application/json'.");
    if (statusCode >= 500) log(`A request failed: ${error.stack}`);
    return new HttpError(statusCode, error.message);
  }

  function refuse(error: Error, reply: FastifyReply): void {
    const { status, message } = refusalOf(error);
    const isTyped = error instanceof WeirError && error.name !== "WeirError";
    if (status === 401) reply.header("www-authenticate", "Bearer");
    // With a body still on its way, closing would reset the connection before the client has read why.
    if (status === 413) reply.removeHeader("connection");
    void reply
      .code(status)
      .headers(HEADERS)
      .send({ errors: [message], error: isTyped ? describeError(error) : undefined });
  }

  const app = Fastify({
    https: security.tls ?? null,
    bodyLimit,
    requestTimeout: REQUEST_MS,
    forceCloseConnections: true,
    return503OnClosing: false,
    // Flink serves each of its routes under /v1 too.
    rewriteUrl: ({ url = "/" }) => url.replace(/^\/v1(?=\/)/, ""),
    frameworkErrors: (error, _, reply) => refuse(error, reply),
  }) as unknown as FastifyInstance;

  // A form on any page may send text/plain without asking first.
  app.removeAllContentTypeParsers();
  const parseJson = app.getDefaultJsonParser("error", "error");
  app.addContentTypeParser("application/json", { parseAs: "string" }, (request, body: string, done) => {
    const refusal = depthRefusal(body);
    if (body === "" || refusal !== undefined) done(refusal ?? null, undefined);
    else void parseJson(request, body, done);
  });
  app.addHook("onRequest", (request, reply, done) => {
    reply.headers(HEADERS);
    checkAccess(request.headers, security, request.routeOptions.config.needsNoToken);
    done();
  });
  app.setReplySerializer((payload) =>
    JSON.stringify(payload, (_, value: unknown) => (typeof value === "string" ? maskSecrets(value) : value)),
  );
  app.setErrorHandler((error: Error, _, reply) => refuse(error, reply));
  app.setNotFoundHandler(({ method, url }, reply) =>
    refuse(new HttpError(404, `There is no route ${method} ${url.split("?")[0]}.`), reply),
  );
  return app;
}
