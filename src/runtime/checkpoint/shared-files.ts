import { childOf } from "../storage/location.js";
import type { Storage } from "../storage/storage.js";
import { METADATA_FILE } from "./checkpoint-files.js";
import { readSealed } from "./sealed-files.js";
import { SHARED_FOLDER, stateFilePath } from "./state-file.js";
import type { Metadata, StoredCheckpoint } from "./stored-state.js";

/** Knows which of a job's shared state files its checkpoints need. */
export class SharedFiles {
  /** By the checkpoints' paths. */
  private readonly needs = new Map<string, readonly string[]>();

  constructor(
    private readonly storage: Storage,
    private readonly jobFolder: string,
  ) {}

  note({ path, metadata }: StoredCheckpoint): void {
    this.needs.set(
      path,
      metadata.files.map(({ name }) => stateFilePath(path, name)),
    );
  }

  /** The files that were written for checkpoints up to `last`, and that none of the `kept` ones needs. */
  async unneeded(kept: readonly string[], last: number): Promise<string[]> {
    for (const path of this.needs.keys()) if (!kept.includes(path)) this.needs.delete(path);
    for (const path of kept.filter((path) => !this.needs.has(path))) {
      this.note({
        path,
        metadata: await readSealed<Metadata>(this.storage, childOf(path, METADATA_FILE), "checkpoint"),
      });
    }
    const needed = new Set([...this.needs.values()].flat());
    const folder = childOf(this.jobFolder, SHARED_FOLDER);
    const names = (await this.storage.list(folder)).filter((name) => Number(/^(\d+)-state-/.exec(name)?.[1]) <= last);
    return names.map((name) => childOf(folder, name)).filter((path) => !needed.has(path));
  }
}
