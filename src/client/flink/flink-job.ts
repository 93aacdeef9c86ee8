import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../options/option.js";
import { type Endpoint, GatewaySession, ignore } from "./gateway.js";

const STATUS_POLL_MS = 500;

/**
 * The job that a statement is about to start. The gateway names a job only once its INSERT has finished, and its session
 * is busy until then, so we choose the id and speak about it in a second session.
 */
export class FlinkJob {
  readonly id = randomBytes(16).toString("hex");

  constructor(private readonly endpoint: Endpoint) {}

  /** To be sent with the statement. */
  get config(): Settings {
    return { "$internal.pipeline.job-id": this.id };
  }

  /** Tells each new status, such as RUNNING or RESTARTING, until the signal is aborted. */
  async watch(signal: AbortSignal, onStatus: (status: string) => void): Promise<void> {
    await this.inSession({}, async (session) => {
      for (let [known, waitMs] = ["", STATUS_POLL_MS]; ; waitMs = known === "RUNNING" ? 2000 : STATUS_POLL_MS) {
        await sleep(waitMs, undefined, { signal });
        // It fails until the job has been submitted.
        const page = await session.run(`DESCRIBE JOB '${this.id}'`, signal).catch(ignore);
        const status = page?.rows[0]?.fields[page.columns.findIndex(({ name }) => name === "status")];
        if (typeof status === "string" && status !== known) onStatus((known = status));
      }
    }).catch(ignore);
  }

  /** Stops a stream in good order, and gives the path of its savepoint. */
  stop(savepointFolder: string, signal: AbortSignal): Promise<string> {
    return this.inSession({ "execution.checkpointing.savepoint-dir": savepointFolder }, async (session) => {
      const { rows } = await session.run(`STOP JOB '${this.id}' WITH SAVEPOINT`, signal);
      return rows[0].fields[0] as string;
    });
  }

  /** Does nothing if the job has ended or never began. */
  async cancel(): Promise<void> {
    await this.inSession({}, (session) => session.run(`STOP JOB '${this.id}'`)).catch(ignore);
  }

  private async inSession<T>(properties: Settings, use: (session: GatewaySession) => Promise<T>): Promise<T> {
    const session = await GatewaySession.open(this.endpoint, properties);
    try {
      return await use(session);
    } finally {
      await session.close();
    }
  }
}
