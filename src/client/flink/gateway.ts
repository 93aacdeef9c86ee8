import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { CancelledError, JobError, messageOf } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import type { RemoteOptions } from "../target.js";
import { FlinkError } from "./flink-error.js";
import { type FlinkColumn, type FlinkRow, parseKeepingDigits, unsendable } from "./values.js";

export type Endpoint = Pick<RemoteOptions, "url" | "token" | "ca">;

/** Part of a statement's result. */
export interface Page {
  readonly columns: readonly FlinkColumn[];
  readonly rows: readonly FlinkRow[];
  /** False for a statement that only says "OK". */
  readonly hasContent: boolean;
}

interface Fetched {
  readonly resultType: "NOT_READY" | "PAYLOAD" | "EOS";
  readonly resultKind?: string;
  readonly results?: { readonly columns: FlinkColumn[]; readonly data: FlinkRow[] };
}

const HEARTBEAT_MS = 30_000;
const SILENCE_MS = 120_000;
const POLL_MS = { first: 5, last: 200 };

/** A session of Flink's SQL Gateway, over version 2 of its REST API. It runs one statement at a time. */
export class GatewaySession {
  private readonly heartbeat = setInterval(() => void this.call("POST", "/heartbeat").catch(ignore), HEARTBEAT_MS);

  private constructor(
    private readonly endpoint: Endpoint,
    private readonly handle: string,
  ) {
    this.heartbeat.unref();
  }

  static async open(endpoint: Endpoint, properties: Settings): Promise<GatewaySession> {
    const body = { sessionName: "weir", properties };
    const { sessionHandle } = await call<{ sessionHandle?: string }>(endpoint, "POST", "/sessions", body);
    if (sessionHandle === undefined) throw notAGateway(endpoint, "it opened no session");
    return new GatewaySession(endpoint, sessionHandle);
  }

  /** `executionConfig` holds for this statement alone. The operation must be closed. */
  async submit(statement: string, executionConfig: Settings = {}): Promise<Operation> {
    const body = { statement, executionConfig };
    const { operationHandle } = await this.call<{ operationHandle: string }>("POST", "/statements", body);
    return new Operation(this, `/operations/${operationHandle}`);
  }

  /** Runs a statement to its end. */
  async run(statement: string, signal?: AbortSignal, executionConfig?: Settings): Promise<Page> {
    const operation = await this.submit(statement, executionConfig);
    try {
      const pages: Page[] = [];
      for await (const page of operation.pages(signal)) pages.push(page);
      return { ...pages[0], rows: pages.flatMap(({ rows }) => rows) };
    } finally {
      await operation.close();
    }
  }

  call<T>(method: string, path: string, body?: object): Promise<T> {
    return call(this.endpoint, method, `/sessions/${this.handle}${path}`, body);
  }

  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.call("DELETE", "").catch(ignore);
  }
}

/** One statement in the gateway. */
export class Operation {
  private closing: Promise<unknown> | undefined;

  constructor(
    private readonly session: GatewaySession,
    private readonly path: string,
  ) {}

  /** The first page comes once the statement has been carried out or its query has started, and may have no rows. */
  async *pages(signal?: AbortSignal): AsyncGenerator<Page, void> {
    for (let token = 0, waitMs = POLL_MS.first; ;) {
      if (signal?.aborted) throw new CancelledError();
      const path = `${this.path}/result/${token}?rowFormat=JSON`;
      const { resultType, resultKind, results } = await this.session.call<Fetched>("GET", path);
      const rows = results?.data ?? [];
      if (resultType !== "NOT_READY") {
        const isFirst = token++ === 0;
        const hasContent = resultKind === "SUCCESS_WITH_CONTENT";
        if (isFirst || rows.length > 0) yield { columns: results?.columns ?? [], rows, hasContent };
        if (resultType === "EOS") return;
      }
      if (rows.length === 0) await sleep(waitMs);
      waitMs = rows.length > 0 ? POLL_MS.first : Math.min(2 * waitMs, POLL_MS.last);
    }
  }

  /** Also cancels the statement, and the job that it is reading or waiting for. */
  async close(): Promise<void> {
    await (this.closing ??= this.session.call("DELETE", `${this.path}/close`).catch(ignore));
  }
}

/** For requests that tidy up: if they fail, the gateway or the session is gone already. */
export function ignore(): void {}

async function call<T>(endpoint: Endpoint, method: string, path: string, body?: object): Promise<T> {
  const { status, text } = await exchange(endpoint, method, path, body).catch((error: unknown) => {
    throw new JobError(`Cannot reach Flink's SQL Gateway at ${endpoint.url.origin}: ${messageOf(error)}`);
  });
  if (status === 401 || status === 403) {
    throw new JobError(`Flink's SQL Gateway at ${endpoint.url.origin} refused access (HTTP ${status}).`);
  }
  const answer = parseKeepingDigits(text) as { readonly errors?: unknown } | undefined;
  if (typeof answer !== "object" || answer === null) throw notAGateway(endpoint, `HTTP ${status} without JSON`);
  if (status === 200) return answer as T;
  if (status === 404 || !Array.isArray(answer.errors)) throw notAGateway(endpoint, `HTTP ${status}`);
  const trace = answer.errors.join("\n");
  throw trace.includes("Could not map response to JSON") ? unsendable("this result") : new FlinkError(trace);
}

function exchange(
  { url, token, ca }: Endpoint,
  method: string,
  path: string,
  body: object | undefined,
): Promise<{ status: number; text: string }> {
  const address = new URL(`${url.pathname.replace(/\/$/, "")}/v2${path}`, url);
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  return new Promise((resolve, reject) => {
    const send = url.protocol === "https:" ? httpsRequest : httpRequest;
    const request = send(address, { method, headers, ca, timeout: SILENCE_MS }, (response) => {
      readText(response).then((text) => resolve({ status: response.statusCode ?? 0, text }), reject);
    });
    request.on("timeout", () => request.destroy(new Error(`no answer in ${SILENCE_MS / 1000} s`)));
    request.on("error", reject).end(body && JSON.stringify(body));
  });
}

function notAGateway({ url }: Endpoint, sign: string): JobError {
  return new JobError(
    `${url.origin} does not answer as Flink's SQL Gateway does (${sign}). The gateway's port is usually 8083.`,
  );
}
