import { ByteWriter } from "./bytes.js";

/** A group goes on in a new writer once one holds this much, which saves copying it to grow. */
const PIECE_BYTES = 32 * 1024;

/** The bytes of each key group that has something to write. */
export class GroupWriters {
  private readonly pieces: ByteWriter[][];

  constructor(keyGroups: number) {
    this.pieces = Array.from({ length: keyGroups }, () => []);
  }

  /** Where the group's next entry goes. */
  of(group: number): ByteWriter {
    const pieces = this.pieces[group];
    if (pieces.length === 0) pieces.push(new ByteWriter());
    else if (pieces[pieces.length - 1].end > PIECE_BYTES) pieces.push(new ByteWriter(2 * PIECE_BYTES));
    return pieces[pieces.length - 1];
  }

  written(group: number): readonly ByteWriter[] {
    return this.pieces[group];
  }
}
