import { gzipSync } from "node:zlib";
import type { ColumnChunk, RowGroup, SchemaElement } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { snappyCompressor } from "hysnappy";
import type { Batch } from "../../../data/batch.js";
import type { Field } from "../../../data/types.js";
import { RowBuffer } from "../../columns/row-buffer.js";
import type { FileEncoder } from "../format.js";
import { MAGIC } from "./footer.js";
import { bitWidthOf, encodeHybrid } from "./hybrid.js";
import { columnsOf, type SchemaNode } from "./schema-tree.js";
import { shred, type ShreddedLeaf } from "./shred.js";
import { type EncodedValues, encodeValues } from "./value-encoder.js";
import { schemaOf } from "./write-schema.js";

// hyparquet-writer has a copy of hyparquet of its own, whose types may lag behind.
type FileMetaData = Parameters<typeof writeMetadata>[1];
type PageHeader = Parameters<typeof writePageHeader>[1];

const ROW_GROUP_ROWS = 120 * 1024;

let snappy: ReturnType<typeof snappyCompressor> | undefined;

const COMPRESSORS = {
  SNAPPY: (page: Uint8Array) => (snappy ??= snappyCompressor())(page),
  GZIP: gzipSync,
  UNCOMPRESSED: (page: Uint8Array) => page,
};

export type Codec = keyof typeof COMPRESSORS;

/** A row group that belongs to no file yet: its offsets count from its own start. It can pass between threads. */
export interface DetachedRowGroup {
  readonly bytes: Uint8Array;
  readonly metadata: RowGroup;
}

/** Writes a row group at a time. Pages are encoded from the columns' buffers; hyparquet-writer frames them. */
export class ParquetEncoder implements FileEncoder {
  private readonly schema: SchemaElement[];
  private readonly nodes: readonly SchemaNode[];
  private readonly paths: readonly string[][];
  private readonly buffer: RowBuffer;
  private readonly rowGroups: RowGroup[] = [];
  private readonly pieces: Uint8Array[] = [];
  private offset = 0;
  private uncompressedBytes = 0;

  constructor(
    fields: readonly Field[],
    private readonly codec: Codec,
  ) {
    this.schema = schemaOf(fields);
    this.nodes = columnsOf(this.schema).map(({ node }) => node!);
    this.paths = leafPaths(this.schema);
    this.buffer = new RowBuffer(
      fields.map(({ type }) => type),
      ROW_GROUP_ROWS,
    );
    this.append(Buffer.from(MAGIC));
  }

  *encode(batch: Batch): Generator<Uint8Array> {
    for (const group of this.buffer.add(batch)) yield this.rowGroup(group);
  }

  *finish(): Generator<Uint8Array> {
    for (const group of this.buffer.flush()) yield this.rowGroup(group);
    const { schema, rowGroups: row_groups } = this;
    const num_rows = row_groups.reduce((total, group) => total + group.num_rows, 0n);
    const footer = new ByteWriter();
    const metadata = { version: 1, schema, num_rows, row_groups, created_by: "weir", metadata_length: 0 };
    writeMetadata(footer, metadata as FileMetaData);
    yield Buffer.concat([...this.pieces, footer.getBytes(), Buffer.from(MAGIC)]);
  }

  /** Encodes a batch for `attach`, so that several threads can work on one file. */
  static detachedRowGroup(fields: readonly Field[], codec: Codec, batch: Batch): DetachedRowGroup {
    const encoder = new ParquetEncoder(fields, codec);
    encoder.pieces.length = encoder.offset = 0;
    return { bytes: encoder.rowGroup(batch), metadata: encoder.rowGroups[0] };
  }

  /** Gives the bytes to write next. Not to be mixed with `encode`, which holds rows back. */
  attach({ bytes, metadata }: DetachedRowGroup): Uint8Array[] {
    const shift = BigInt(this.offset);
    const columns = metadata.columns.map((chunk) => {
      const { data_page_offset: data, dictionary_page_offset: dictionary } = chunk.meta_data!;
      const dictionary_page_offset = dictionary === undefined ? undefined : dictionary + shift;
      return { ...chunk, meta_data: { ...chunk.meta_data!, data_page_offset: data + shift, dictionary_page_offset } };
    });
    this.rowGroups.push({ ...metadata, columns });
    this.append(bytes);
    return this.pieces.splice(0);
  }

  private rowGroup({ length, columns }: Batch): Uint8Array {
    const chunks = this.nodes.flatMap((node, index) =>
      shred(node, columns[index], length).map((leaf) => this.chunk(leaf)),
    );
    const total_byte_size = chunks.reduce((total, chunk) => total + chunk.meta_data!.total_uncompressed_size, 0n);
    this.rowGroups.push({ columns: chunks, num_rows: BigInt(length), total_byte_size });
    return Buffer.concat(this.pieces.splice(0));
  }

  private chunk(shredded: ShreddedLeaf): ColumnChunk {
    const { leaf, definitions, values, count } = shredded;
    const encoded: EncodedValues = count > 0 ? encodeValues(values, count, leaf) : { plain: new Uint8Array(0), count };
    const start = this.offset;
    this.uncompressedBytes = 0;
    if (encoded.codes) {
      this.page(
        { type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: encoded.count, encoding: "PLAIN" } },
        encoded.plain,
      );
    }
    const dataStart = this.offset;
    this.dataPage(shredded, encoded);
    const distinct_count = encoded.codes && BigInt(encoded.count);
    return {
      file_offset: 0n,
      meta_data: {
        type: leaf.element.type!,
        encodings: encoded.codes ? ["PLAIN", "RLE", "RLE_DICTIONARY"] : ["PLAIN", "RLE"],
        path_in_schema: this.paths[leaf.chunk],
        codec: this.codec,
        num_values: BigInt(definitions.length),
        total_uncompressed_size: BigInt(this.uncompressedBytes),
        total_compressed_size: BigInt(this.offset - start),
        dictionary_page_offset: encoded.codes && BigInt(start),
        data_page_offset: BigInt(dataStart),
        statistics: { ...encoded.bounds, null_count: BigInt(definitions.length - count), distinct_count },
      },
    };
  }

  private dataPage({ leaf, definitions, repetitions }: ShreddedLeaf, { plain, count, codes }: EncodedValues): void {
    const width = Math.max(1, bitWidthOf(count - 1));
    const values = codes ? [Uint8Array.of(width), encodeHybrid(codes, width)] : [plain];
    const data_page_header = {
      num_values: definitions.length,
      encoding: codes ? "RLE_DICTIONARY" : "PLAIN",
      definition_level_encoding: "RLE",
      repetition_level_encoding: "RLE",
    } as const;
    const body = Buffer.concat([
      ...levels(repetitions, leaf.repeated),
      ...levels(definitions, leaf.defined),
      ...values,
    ]);
    this.page({ type: "DATA_PAGE", data_page_header }, body);
  }

  private page(header: Omit<PageHeader, `${string}_page_size`>, body: Uint8Array): void {
    const compressed = COMPRESSORS[this.codec](body);
    const writer = new ByteWriter();
    writePageHeader(writer, {
      ...header,
      uncompressed_page_size: body.length,
      compressed_page_size: compressed.length,
    });
    this.append(writer.getBytes());
    this.append(compressed);
    this.uncompressedBytes += writer.offset + body.length;
  }

  private append(piece: Uint8Array): void {
    this.pieces.push(piece);
    this.offset += piece.length;
  }
}

function levels(values: Uint8Array, max: number): Uint8Array[] {
  if (max === 0) return [];
  const encoded = encodeHybrid(values, bitWidthOf(max));
  return [new Uint8Array(Uint32Array.of(encoded.length).buffer), encoded];
}

function leafPaths(schema: readonly SchemaElement[]): string[][] {
  let position = 1;
  const below = ({ num_children: length }: SchemaElement, path: string[]): string[][] =>
    length === undefined
      ? [path]
      : Array.from({ length }).flatMap(() => below(schema[position], [...path, schema[position++].name]));
  return below(schema[0], []);
}
