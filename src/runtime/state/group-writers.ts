import { ByteWriter } from "./bytes.js";

/** A writer for each key group that has something to write. */
export class GroupWriters {
  private readonly writers: (ByteWriter | undefined)[];

  constructor(keyGroups: number) {
    this.writers = new Array<ByteWriter | undefined>(keyGroups).fill(undefined);
  }

  of(group: number): ByteWriter {
    return (this.writers[group] ??= new ByteWriter());
  }

  written(group: number): ByteWriter | undefined {
    return this.writers[group];
  }
}
