import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { text } from "node:stream/consumers";
import { JobError, messageOf, WeirError } from "../../common/errors.js";
import { asSentence } from "../../common/sentences.js";
import { VERSION } from "../../common/version.js";
import type { Credentials } from "../target.js";
import { type ErrorDescription, reviveError, VERSION_HEADER, versionMismatch } from "./protocol.js";

/** A job manager that has said nothing for this long is taken for dead. */
export const SILENCE_MS = 60_000;

type Method = "GET" | "POST" | "PATCH" | "DELETE";

interface RequestOptions {
  readonly accept?: string;
  readonly signal?: AbortSignal;
}

export class UnreachableError extends JobError {}

/** Calls a job manager's routes, and turns its refusals into errors. */
export class RestClient {
  constructor(
    readonly url: URL,
    private readonly credentials: Credentials,
  ) {}

  async call<Answer = unknown>(method: Method, path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
    const answer = await this.read(await this.open(method, path, body, { signal }));
    return (answer === "" ? undefined : JSON.parse(answer)) as Answer;
  }

  /** Resolves once a successful answer has begun. */
  async open(method: Method, path: string, body?: object, more: RequestOptions = {}): Promise<IncomingMessage> {
    const response = await this.send(method, path, body, more).catch((error: unknown) => {
      throw new UnreachableError(`Cannot reach the job manager at ${this.url.origin}: ${this.explain(error)}`, {
        cause: error,
      });
    });
    const version = response.headers[VERSION_HEADER];
    if (version !== VERSION) {
      response.destroy();
      if (version !== undefined) throw new WeirError(versionMismatch(VERSION, String(version)));
      throw new WeirError(
        `${this.url.origin} is not a Weir job manager: it answered with HTTP ${response.statusCode}. ` +
          "The address of a Flink SQL Gateway starts with flink+.",
      );
    }
    if (response.statusCode! < 300) return response;
    const { errors, error } = JSON.parse(await this.read(response)) as { errors: string[]; error?: ErrorDescription };
    throw error === undefined ? new WeirError(errors.join(" ")) : reviveError(error);
  }

  lost(cause: unknown, consequence = ""): JobError {
    const reason = asSentence(messageOf(cause));
    return new UnreachableError(
      `Lost the connection to the job manager at ${this.url.origin}: ${reason}${consequence}`,
    );
  }

  private read(response: IncomingMessage): Promise<string> {
    response.setTimeout(SILENCE_MS, () => response.destroy(silence()));
    return text(response).catch((error: unknown) => Promise.reject(this.lost(error)));
  }

  private send(
    method: Method,
    path: string,
    body: object | undefined,
    { accept = "application/json", signal }: RequestOptions,
  ): Promise<IncomingMessage> {
    const { token, ca } = this.credentials;
    const headers = {
      accept,
      // Else a server that refuses a long body would close before we have sent it, and its reason would be lost.
      connection: "keep-alive",
      [VERSION_HEADER]: VERSION,
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    const url = new URL(this.url.pathname.replace(/\/$/, "") + path, this.url.origin);
    const start = url.protocol === "https:" ? secureRequest : plainRequest;
    return new Promise((resolve, reject) => {
      // A connection each: one that is kept may be closed just as a statement is sent, and that cannot be sent twice.
      const request = start(url, { method, headers, ca, signal, agent: false });
      const timer = setTimeout(() => request.destroy(silence()), SILENCE_MS);
      request.on("response", resolve).on("error", reject);
      for (const event of ["response", "close"]) request.on(event, () => clearTimeout(timer));
      request.end(body && JSON.stringify(body));
    });
  }

  private explain(error: unknown): string {
    const { code = "" } = error as NodeJS.ErrnoException;
    const isSecure = this.url.protocol === "https:";
    if (code === "ECONNREFUSED") return "nothing listens there. Start one with `weir jobmanager`.";
    if (code === "EPROTO" && isSecure) return "it does not speak TLS. Try http://.";
    if (code === "ECONNRESET" && !isSecure) return "it closed the connection. If it speaks TLS, use https://.";
    const isUntrusted = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code);
    const advice = isUntrusted ? ". Name the authority that signed it in 'security.ssl.ca-file'." : "";
    return messageOf(error) + advice;
  }
}

export function silence(): Error {
  return new Error(`it has been silent for ${SILENCE_MS / 1000} s.`);
}
