import type { ColumnMetaData } from "hyparquet";
import { narrowed } from "../../../data/arrays.js";
import type { Batch, Column } from "../../../data/batch.js";
import { concatBatches } from "../../../data/concat.js";
import { gatherColumn } from "../../../data/gather.js";
import { storageOf } from "../../../data/types.js";
import { bitWidthOf, decodeHybrid, isOneRun } from "./hybrid.js";
import { asPlain } from "./other-encodings.js";
import { type Page, pagesOf } from "./pages.js";
import type { LeafNode } from "./schema-tree.js";

/** A column chunk as it is stored: levels for every entry, and values for those that are not NULL. */
export interface DecodedChunk {
  readonly entries: number;
  /** `null` if every entry has a value. */
  readonly definitions: Int32Array | null;
  /** `null` outside lists. */
  readonly repetitions: Int32Array | null;
  readonly values: Column;
}

type DataPage = Extract<Page, { kind: "data" }>;

export function decodeChunk(bytes: Uint8Array, metadata: ColumnMetaData, leaf: LeafNode): DecodedChunk {
  const entries = Number(metadata.num_values);
  const repetitions = leaf.repeated > 0 ? new Int32Array(entries) : null;
  const values = new ValueCollector(leaf, entries);
  let definitions: Int32Array | null = null;
  let done = 0;
  for (const page of pagesOf(bytes, metadata.codec, leaf)) {
    if (page.kind === "dictionary") {
      values.setDictionary(page.values, page.count);
      continue;
    }
    const end = done + page.count;
    if (!(end >= done && end <= entries)) throw new RangeError("its pages hold more values than the footer says");
    if (repetitions) decodeHybrid(page.repetitions, bitWidthOf(leaf.repeated), repetitions.subarray(done, end));
    let present = page.count;
    if (leaf.defined > 0 && !isOneRun(page.definitions, leaf.defined, page.count)) {
      definitions ??= new Int32Array(entries).fill(leaf.defined);
      decodeHybrid(page.definitions, bitWidthOf(leaf.defined), definitions.subarray(done, end));
      for (let entry = done; entry < end; entry++) if (definitions[entry] !== leaf.defined) present--;
    }
    if (present > 0) values.add(page, present);
    if ((done = end) === entries) break;
  }
  if (done < entries) throw new RangeError("its pages hold fewer values than the footer says");
  return { entries, definitions, repetitions, values: values.finish() };
}

/** Decoding needs 32-bit codes only until they are narrowed or looked up, so one array serves every chunk. */
let scratchCodes = new Int32Array(0);

/** Joins the values of pages. Neighbours that use the dictionary are looked up in it together. */
class ValueCollector {
  private readonly parts: Batch[] = [];
  private dictionary: Batch | undefined;
  private codeCount = 0;

  constructor(
    private readonly leaf: LeafNode,
    private readonly capacity: number,
  ) {}

  setDictionary(page: Uint8Array, length: number): void {
    this.lookUpCodes();
    const column = this.leaf.decode(page, length);
    const exact = column.encoding === "number" && storageOf(this.leaf.type) === "exact";
    this.dictionary = { length, columns: [exact ? { ...column, values: narrowed(column.values) } : column] };
    if (scratchCodes.length < this.capacity) scratchCodes = new Int32Array(this.capacity);
  }

  add({ encoding, values }: DataPage, length: number): void {
    if (encoding === "RLE_DICTIONARY" || encoding === "PLAIN_DICTIONARY") {
      const codes = scratchCodes.subarray(this.codeCount, (this.codeCount += length));
      const largest = decodeHybrid(values.subarray(1), values[0], codes);
      if (largest >= (this.dictionary?.length ?? 0)) throw new RangeError("a code lies outside its dictionary");
    } else {
      this.lookUpCodes();
      this.parts.push({
        length,
        columns: [this.leaf.decode(asPlain(values, length, encoding, this.leaf.element), length)],
      });
    }
  }

  finish(): Column {
    this.lookUpCodes();
    return concatBatches(this.parts, [this.leaf.type]).columns[0];
  }

  private lookUpCodes(): void {
    if (this.codeCount === 0) return;
    const { length: size, columns } = this.dictionary!;
    const [dictionary, codes] = [columns[0], scratchCodes.subarray(0, this.codeCount)];
    const column: Column =
      dictionary.encoding === "bytes"
        ? {
            encoding: "dictionary",
            validity: null,
            codes: size <= 256 ? new Uint8Array(codes) : codes.slice(),
            dictionary,
          }
        : gatherColumn(dictionary, codes);
    this.parts.push({ length: codes.length, columns: [column] });
    this.codeCount = 0;
  }
}
