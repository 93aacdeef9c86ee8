import { type DetachedRowGroup, ParquetEncoder } from "../../src/connectors/formats/parquet/parquet-encoder.js";
import type { Batch } from "../../src/data/batch.js";
import type { Field } from "../../src/data/types.js";
import { encodeTbl } from "./tbl.js";

/** Threads encode the pieces of a file, and the main thread only puts them in order. */
interface PiecewiseFormat<Piece> {
  encode(batch: Batch, fields: readonly Field[]): Piece;
  openFile(fields: readonly Field[]): { add(piece: Piece): Iterable<Uint8Array>; finish(): Iterable<Uint8Array> };
}

const tbl: PiecewiseFormat<Uint8Array> = {
  encode: encodeTbl,
  openFile: () => ({ add: (bytes) => [bytes], finish: () => [] }),
};

const parquet: PiecewiseFormat<DetachedRowGroup> = {
  encode: (batch, fields) => ParquetEncoder.detachedRowGroup(fields, "SNAPPY", batch),
  openFile(fields) {
    const encoder = new ParquetEncoder(fields, "SNAPPY");
    return { add: (group) => encoder.attach(group), finish: () => encoder.finish() };
  },
};

export const FILE_FORMATS = { parquet, tbl };

export type FileFormat = keyof typeof FILE_FORMATS;
