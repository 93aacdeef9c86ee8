import { homedir } from "node:os";
import { join } from "node:path";
import { DRAFT_PREFIX, removeLeftovers } from "../../common/leftovers.js";
import type { Settings } from "../../options/option.js";
import { jobRecords } from "../../options/server-options.js";
import { childOf, isInS3, parseLocation } from "../../runtime/storage/location.js";
import { type Storage, storageFor } from "../../runtime/storage/storage.js";
import { decodeRecord, encodeRecord, type JobRecord } from "./job-record.js";

/** One file for each job to resume. Only their owner can read them, as the SQL may hold passwords. */
export class RecordStore {
  private constructor(
    readonly folder: string,
    private readonly storage: Storage,
  ) {}

  /** By default a job manager finds the records of the last one on its port. One that takes any free port has none. */
  static async open(settings: Settings, port: number): Promise<RecordStore | null> {
    const { directory, clusterId } = jobRecords;
    const state = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
    const root = directory.read(settings) ?? (port === 0 ? undefined : join(state, "weir", `port-${port}`));
    if (root === undefined) return null;
    const folder = childOf(childOf(parseLocation(root, `Option '${directory.key}'`), clusterId.read(settings)), "jobs");
    if (!isInS3(folder)) await removeLeftovers(folder, DRAFT_PREFIX);
    return new RecordStore(folder, await storageFor(folder, settings));
  }

  async ids(): Promise<string[]> {
    const names = await this.storage.list(this.folder);
    return names.flatMap((name) => /^([\da-f]{32})\.json$/.exec(name)?.[1] ?? []);
  }

  async read(id: string): Promise<JobRecord | null> {
    const bytes = await this.storage.read(this.pathOf(id));
    return bytes && decodeRecord(bytes.toString(), this.pathOf(id));
  }

  write(record: JobRecord): Promise<void> {
    return this.storage.replace(this.pathOf(record.id), Buffer.from(encodeRecord(record)), { isPrivate: true });
  }

  remove(id: string): Promise<void> {
    return this.storage.remove(this.pathOf(id));
  }

  private pathOf(id: string): string {
    return childOf(this.folder, `${id}.json`);
  }
}
