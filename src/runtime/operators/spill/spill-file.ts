import { closeSync, rmSync, writeSync } from "node:fs";
import { crc32 } from "node:zlib";
import { JobError, messageOf } from "../../../common/errors.js";
import { withPath } from "../../../common/local-files.js";
import type { Batch } from "../../../data/batch.js";
import { temporaryDirectories } from "../../../options/runtime-options.js";
import { decodeFrame } from "../../exchange/decode-frame.js";
import { encodeFrame } from "../../exchange/encode-frame.js";
import { checked, type Extent, readExtents, UnreadableResultError } from "../../exchange/result-file.js";
import { createFile } from "../../exchange/result-writer.js";

/** The frames that one attempt's operators put aside. The file exists from the first write until `delete`. */
export class SpillFile {
  byteLength = 0;
  private descriptor: number | null = null;

  constructor(private readonly path: string) {}

  write(batch: Batch): Extent {
    const frame = encodeFrame(batch);
    try {
      const descriptor = (this.descriptor ??= createFile(this.path));
      for (let written = 0; written < frame.length;) written += writeSync(descriptor, frame, written);
    } catch (error) {
      const problem = messageOf(withPath(error, this.path));
      throw new JobError(`Cannot spill to disk (${problem}). '${temporaryDirectories.key}' says where.`);
    }
    const extent = { offset: this.byteLength, length: frame.length, crc: crc32(frame) };
    this.byteLength += frame.length;
    return extent;
  }

  read(extent: Extent): Batch {
    try {
      return decodeFrame(checked(this.path, extent, readExtents(this.path, [extent])[0]));
    } catch (error) {
      // No other task's result is lost, so only this one has to run again.
      if (error instanceof UnreadableResultError) throw new JobError(`The spill file ${this.path} ${error.problem}.`);
      throw error;
    }
  }

  /** Never throws: the job's end removes whatever is left. */
  delete(): void {
    const { descriptor } = this;
    if (descriptor === null) return;
    this.descriptor = null;
    try {
      closeSync(descriptor);
      rmSync(this.path, { force: true });
    } catch {
      // See above.
    }
  }
}
