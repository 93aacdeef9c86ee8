import { narrowed } from "../../../data/arrays.js";
import type { Batch, Column, DictionaryColumn } from "../../../data/batch.js";
import { concatBatches } from "../../../data/concat.js";
import { gatherColumn } from "../../../data/gather.js";
import { storageOf } from "../../../data/types.js";
import { EXACT_ARRAYS, type Heap } from "../kernels/heap.js";
import type { Address } from "../kernels/kernels.js";
import { decodeHybrid } from "./hybrid.js";
import { asPlain } from "./other-encodings.js";
import type { Page } from "./pages.js";
import type { LeafNode } from "./schema-tree.js";

/** Joins the values of a chunk's pages. Neighbours that use the dictionary are looked up in it together. */
export class ValueCollector {
  private readonly parts: Batch[] = [];
  private dictionary: Batch | undefined;
  /** Those that wait to be looked up, as words. */
  private readonly codes: Address;
  private codeCount = 0;

  constructor(
    private readonly heap: Heap,
    private readonly leaf: LeafNode,
    capacity: number,
  ) {
    this.codes = heap.allocate(4 * capacity);
  }

  setDictionary(page: Uint8Array, length: number): void {
    this.lookUpCodes();
    const column = this.leaf.decode(page, length, this.heap);
    const exact = column.encoding === "number" && storageOf(this.leaf.type) === "exact";
    this.dictionary = { length, columns: [exact ? { ...column, values: narrowed(column.values) } : column] };
  }

  add({ encoding, values }: Extract<Page, { kind: "data" }>, length: number): void {
    const { heap, leaf } = this;
    if (encoding === "RLE_DICTIONARY" || encoding === "PLAIN_DICTIONARY") {
      const codes = this.codes + 4 * this.codeCount;
      decodeHybrid(heap, values.subarray(1), values[0], codes, length);
      if (heap.kernels.greatestWord(codes, length) >= (this.dictionary?.length ?? 0)) {
        throw new RangeError("a code lies outside its dictionary");
      }
      this.codeCount += length;
    } else {
      this.lookUpCodes();
      const page = asPlain(values, length, encoding, leaf.element, heap);
      this.parts.push({ length, columns: [leaf.decode(page, length, heap)] });
    }
  }

  finish(): Column {
    this.lookUpCodes();
    return concatBatches(this.parts, [this.leaf.type]).columns[0];
  }

  private lookUpCodes(): void {
    if (this.codeCount === 0) return;
    this.parts.push({ length: this.codeCount, columns: [this.lookUp(this.dictionary!)] });
    this.codeCount = 0;
  }

  private lookUp({ length: entries, columns: [dictionary] }: Batch): Column {
    switch (dictionary.encoding) {
      case "bytes":
        return { encoding: "dictionary", validity: null, codes: this.packedCodes(entries), dictionary };
      case "number":
        return {
          encoding: "number",
          validity: null,
          values: this.heap.lookUp(dictionary.values, this.codes, this.codeCount),
        };
      default:
        return gatherColumn(dictionary, this.heap.take(Int32Array, this.codes, this.codeCount));
    }
  }

  private packedCodes(entries: number): DictionaryColumn["codes"] {
    const size = entries <= 2 ** 8 ? 1 : entries <= 2 ** 15 ? 2 : 4;
    this.heap.kernels.packWords(this.codes, this.codeCount, size);
    return this.heap.take(EXACT_ARRAYS[size], this.codes, this.codeCount) as DictionaryColumn["codes"];
  }
}
