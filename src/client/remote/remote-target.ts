import { setMaxListeners } from "node:events";
import { CancelledError, SqlError, WeirError } from "../../common/errors.js";
import type { Literal } from "../../expr/expr.js";
import type { RescalingPolicy } from "../../runtime/autoscaler/policy.js";
import type { Outcome } from "../outcome.js";
import type { Script } from "../script.js";
import { systemTimeZone } from "../system-zone.js";
import type { TableData } from "../tables/table-data.js";
import type { ExecuteOptions, PreparedStatement, RemoteOptions, Target } from "../target.js";
import { FRAMES } from "./frames.js";
import { encodeParameter } from "./parameters.js";
import { API } from "./protocol.js";
import { servePolicy } from "./remote-policy.js";
import { RemoteStatement } from "./remote-statement.js";
import { RestClient } from "./rest-client.js";
import { piecesOf } from "./upload.js";

const MAX_HEARTBEAT_MS = 60_000;

export async function openRemoteTarget(
  { url, settings, ...credentials }: RemoteOptions,
  policy?: RescalingPolicy,
): Promise<Target> {
  const client = new RestClient(url, credentials);
  const { session, idleTimeoutMs } = await client.call<{ session: string; idleTimeoutMs: number }>(
    "POST",
    `${API}/sessions`,
    { options: settings, timeZone: systemTimeZone() },
  );
  return new RemoteTarget(client, `${API}/sessions/${session}`, idleTimeoutMs, policy);
}

/** A session that lives in a job manager. It does not count as idle for as long as this process holds it open. */
class RemoteTarget implements Target {
  private readonly running = new Set<RemoteStatement>();
  private readonly heartbeat: NodeJS.Timeout;
  private readonly closer = new AbortController();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly client: RestClient,
    private readonly path: string,
    idleTimeoutMs: number,
    private readonly policy: RescalingPolicy | undefined,
  ) {
    setMaxListeners(0, this.closer.signal);
    const beat = (): void => void client.call("POST", `${path}/heartbeat`).catch(() => undefined);
    this.heartbeat = setInterval(beat, Math.min(idleTimeoutMs / 4 || Infinity, MAX_HEARTBEAT_MS)).unref();
  }

  async prepare(script: Script, parameters: readonly Literal[] = []): Promise<PreparedStatement[]> {
    this.checkIsOpen();
    const body = { directory: process.cwd(), ...script, parameters: parameters.map(encodeParameter) };
    const { script: id, statements } = await this.client.call<{ script: number; statements: number }>(
      "POST",
      `${this.path}/scripts`,
      body,
    );
    return Array.from({ length: statements }, (_, index) => ({
      execute: (options) => this.execute(`${this.path}/scripts/${id}/statements/${index}`, options),
    }));
  }

  registerIterable(): Promise<void> {
    const reason = "its rows are in this process, and a cluster's tasks cannot reach them";
    return Promise.reject(new SqlError(`registerIterable does not work with a target: ${reason}.`));
  }

  async registerTable(table: TableData): Promise<void> {
    for (const piece of piecesOf(table)) {
      this.checkIsOpen();
      await this.client.call("POST", `${this.path}/uploads`, piece);
    }
  }

  /** A stream that writes a table runs on. */
  close(): Promise<void> {
    return (this.closing ??= (async () => {
      clearInterval(this.heartbeat);
      this.closer.abort();
      for (const statement of this.running) statement.abandon();
      // A session that cannot be reached has gone with its job manager, or will expire.
      await this.client.call("DELETE", this.path).catch(() => undefined);
      await Promise.all([...this.running].map(({ ended }) => ended));
    })());
  }

  private async execute(path: string, { signal, observer = {}, detached }: ExecuteOptions): Promise<Outcome> {
    this.checkIsOpen();
    if (signal?.aborted) throw new CancelledError();
    const response = await this.client.open("POST", path, { detached }, { accept: FRAMES }).catch((error: unknown) => {
      throw this.closing === undefined ? error : new CancelledError();
    });
    const { client, policy } = this;
    const onJob = policy && ((job: string): void => void servePolicy(policy, client, job, this.closer.signal));
    const statement = new RemoteStatement(client, path, response, { ...observer, onJob }, signal);
    if (this.closing !== undefined) statement.abandon();
    this.running.add(statement);
    void statement.ended.then(() => this.running.delete(statement));
    return statement.outcome;
  }

  private checkIsOpen(): void {
    if (this.closing !== undefined) throw new WeirError("The connection is closed.");
  }
}
