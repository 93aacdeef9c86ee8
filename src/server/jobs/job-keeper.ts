import { setTimeout as delay } from "node:timers/promises";
import type { LocalStatement, SharedCluster } from "../../client/hosting.js";
import type { Replay } from "../../client/insert.js";
import { parameterLiterals } from "../../client/js-values.js";
import { decodeParameter } from "../../client/remote/parameters.js";
import { Session } from "../../client/session.js";
import { JobError, messageOf } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import { jobRecords } from "../../options/server-options.js";
import { isOutage } from "../../runtime/storage/interruption.js";
import { maskedValue } from "../../sql/catalog/secrets.js";
import type { Log } from "../rest-server.js";
import type { JobRecord, JobSource } from "./job-record.js";
import type { JobRegistry } from "./job-registry.js";
import type { RecordStore } from "./record-store.js";
import { RegisteredJob } from "./registered-job.js";

const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [500, 30_000];

export interface KeeperServices {
  readonly shared: SharedCluster;
  readonly registry: JobRegistry;
  readonly defaults: Settings;
  /** Ends the process unless it still leads. */
  readonly verifyLeadership: () => void;
  readonly log: Log;
}

/** Notes the streams that take checkpoints, and submits them again when a job manager starts. */
export class JobKeeper {
  private readonly resuming: Promise<void>[] = [];

  constructor(
    private readonly store: RecordStore | null,
    private readonly services: KeeperServices,
  ) {}

  async keep(job: RegisteredJob, source: JobSource): Promise<void> {
    const { store, services } = this;
    if (store === null) return;
    const { id, name, startMs } = job;
    const { vertices } = job.facts().graph;
    const readsMemory = vertices.some(({ input }) => "connector" in input && input.connector === "memory");
    // The next job manager may have other defaults, which must not move the job's checkpoints. Its keys may be newer.
    const defaults = Object.entries(services.defaults).filter(([key, value]) => maskedValue(key, value) === value);
    const options = { ...Object.fromEntries(defaults), ...source.options };
    services.verifyLeadership();
    await store.write({ id, name, startMs, readsMemory, ...source, options }).catch((error: unknown) => {
      throw new JobError(
        `The job was not started, as it could not be noted in ${store.folder} for resuming: ${messageOf(error)}. ` +
          `Check the job manager's '${jobRecords.directory.key}'.`,
      );
    });
    job.recorded(() => this.forget(id));
  }

  /** Resolves once the jobs are listed. Each then tries to start until it does, or is cancelled. */
  async resumeAll(): Promise<void> {
    const { store, services } = this;
    for (const id of (await store?.ids()) ?? []) {
      const record = await store!.read(id).catch((error: unknown) => {
        // Going on without a record that is only out of reach would leave its job stopped, unnoticed.
        if (!(error instanceof JobError) || isOutage(error)) throw error;
        services.log(`Job ${id} is not resumed: ${error.message}`);
      });
      if (!record) continue;
      const job = new RegisteredJob(id, record.name, record.startMs);
      job.recorded(() => this.forget(id));
      services.registry.add(job);
      this.resuming.push(this.resume(job, record));
    }
  }

  /** Call it once the jobs have ended. */
  async close(): Promise<void> {
    await Promise.all(this.resuming);
  }

  private async forget(id: string): Promise<void> {
    this.services.verifyLeadership();
    await this.store!.remove(id).catch((error: unknown) => {
      const message = `The record of job ${id} could not be removed, so a restart would resume it: ${messageOf(error)}`;
      this.services.log(message);
      throw new JobError(message);
    });
  }

  /** What stands in the way may pass, like a broker that starts later than the job manager. */
  private async resume(job: RegisteredJob, record: JobRecord): Promise<void> {
    const ended = new AbortController();
    void job.ended.then(() => ended.abort());
    for (let waitMs = FIRST_RETRY_MS; !job.isEnding; waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS)) {
      try {
        // While this one waited for the job's lock, its holder may have been told to cancel it.
        if ((await this.store!.read(job.id)) === null) return await job.cancel();
        await this.run(record, ended.signal);
        // It is skipped if it finished just before the last job manager died.
        return job.submittedMs === undefined ? await job.end(null) : undefined;
      } catch (error) {
        if (job.submittedMs !== undefined || job.isEnding) return;
        job.waitsFor(`It cannot resume yet: ${messageOf(error)}`);
        this.services.log(`Job ${job.id} cannot resume yet, and is tried again in ${waitMs} ms: ${messageOf(error)}`);
        await delay(waitMs, undefined, { signal: ended.signal }).catch(() => undefined);
      }
    }
  }

  private async run(record: JobRecord, signal: AbortSignal): Promise<void> {
    const { shared, registry, defaults, log } = this.services;
    const session = new Session({ settings: { ...defaults, ...record.options }, timeZone: record.timeZone, shared });
    const prepare = (script: JobRecord["script"]): LocalStatement[] =>
      session.prepare(script, parameterLiterals(script.parameters.map(decodeParameter)));
    const replay: Replay = record.readsMemory ? ["definitions", "rows in memory"] : ["definitions"];
    try {
      for (const step of record.steps.filter(({ onlyFillsMemory }) => record.readsMemory || !onlyFillsMemory)) {
        await registry.run({}, (cluster) => prepare(step)[0].execute({ replay, signal, cluster }));
      }
      const observer = { onNotice: (message: string) => log(`Job ${record.id}: ${message}`) };
      const statement = prepare(record.script)[record.statement];
      await registry.run({ id: record.id }, (cluster) => statement.execute({ observer, cluster }));
    } finally {
      await session.close();
    }
  }
}
