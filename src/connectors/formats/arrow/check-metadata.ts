/** apache-arrow trusts the FlatBuffers in a file, and would loop and allocate by any length that they claim. */
import { viewOf } from "../../../data/byte-views.js";
import { checkValueCount, LimitError } from "../limits.js";
import { MAX_NESTING } from "../stored-columns.js";

/** The positions of fields in the tables of Arrow's Schema.fbs, Message.fbs and File.fbs. */
export const FOOTER = { version: 0, schema: 1, dictionaries: 2, recordBatches: 3 };
export const MESSAGE = { headerType: 1, header: 2, bodyLength: 3, metadata: 4 };
export const DICTIONARY_BATCH = { data: 1 };
const SCHEMA = { fields: 1, metadata: 2 };
const FIELD = { name: 0, typeId: 2, type: 3, dictionary: 4, children: 5, metadata: 6 };
const RECORD_BATCH = { length: 0, nodes: 1, buffers: 2, compression: 3, variadicCounts: 4 };
const LAST_TYPE_ID = 26;
/** The size of an item in the second field of a type that has a vector there: a time zone, or a union's ids. */
const TYPE_VECTORS = new Map([
  [10, 1],
  [14, 4],
]);

/** A table whose every offset and length is checked as it is followed. */
export class CheckedTable {
  private constructor(
    private readonly view: DataView,
    readonly start: number,
    /** Parts may be shared, so a few bytes could stand for any number of them. */
    private readonly budget: { bytes: number },
  ) {}

  static root(bytes: Uint8Array): CheckedTable {
    const view = viewOf(bytes);
    return new CheckedTable(view, view.getUint32(0, true), { bytes: 16 * bytes.length });
  }

  has(field: number): boolean {
    return this.positionOf(field) !== 0;
  }

  byte(field: number): number {
    return this.has(field) ? this.view.getUint8(this.positionOf(field)) : 0;
  }

  count(field: number): number {
    return this.has(field) ? this.countAt(this.positionOf(field)) : 0;
  }

  table(field: number): CheckedTable {
    if (!this.has(field)) throw new RangeError("its metadata is incomplete");
    return this.tableAt(this.positionOf(field));
  }

  tables(field: number): CheckedTable[] {
    const { start, length } = this.vector(field, 4);
    return Array.from({ length }, (_, index) => this.tableAt(start + 4 * index));
  }

  /** One 64-bit count from each of a vector's structs. */
  counts(field: number, structBytes: number, offset = 0): number[] {
    const { start, length } = this.vector(field, structBytes);
    return Array.from({ length }, (_, index) => this.countAt(start + structBytes * index + offset));
  }

  vector(field: number, itemBytes: number): { start: number; length: number } {
    if (!this.has(field)) return { start: 0, length: 0 };
    const start = this.follow(this.positionOf(field)) + 4;
    const length = this.view.getUint32(start - 4, true);
    if (start + length * itemBytes > this.view.byteLength || (this.budget.bytes -= length * itemBytes) < 0) {
      throw new RangeError("a list in its metadata is longer than the metadata");
    }
    return { start, length };
  }

  private positionOf(field: number): number {
    const vtable = this.start - this.view.getInt32(this.start, true);
    const entry = 4 + 2 * field;
    const offset = entry < this.view.getInt16(vtable, true) ? this.view.getInt16(vtable + entry, true) : 0;
    return offset === 0 ? 0 : this.start + offset;
  }

  private tableAt(at: number): CheckedTable {
    return new CheckedTable(this.view, this.follow(at), this.budget);
  }

  private follow(at: number): number {
    return at + this.view.getUint32(at, true);
  }

  private countAt(at: number): number {
    const count = Number(this.view.getBigInt64(at, true));
    if (count < 0) throw new RangeError("a size in its metadata is negative");
    return count;
  }
}

export function checkKeyValues(table: CheckedTable, field: number): void {
  for (const pair of table.tables(field)) for (const text of [0, 1]) pair.vector(text, 1);
}

/** Returns how many nodes each column has in a record batch. */
export function checkSchema(schema: CheckedTable): number[] {
  checkKeyValues(schema, SCHEMA.metadata);
  return schema.tables(SCHEMA.fields).map((field) => checkField(field, 0));
}

function checkField(field: CheckedTable, depth: number): number {
  if (depth > 2 * MAX_NESTING) throw new LimitError(`its types are nested deeper than the limit of ${MAX_NESTING}.`);
  field.vector(FIELD.name, 1);
  checkKeyValues(field, FIELD.metadata);
  if (field.byte(FIELD.typeId) > LAST_TYPE_ID) throw new RangeError("a column is of an unknown type");
  const itemBytes = TYPE_VECTORS.get(field.byte(FIELD.typeId));
  if (itemBytes !== undefined) field.table(FIELD.type).vector(1, itemBytes);
  const below = field.tables(FIELD.children).reduce((total, child) => total + checkField(child, depth + 1), 0);
  return field.has(FIELD.dictionary) ? 1 : 1 + below;
}

/** Returns how many bytes the body unpacks to, by its own account. */
export function checkRecordBatch(batch: CheckedTable, nodeCounts: readonly number[], body: Buffer): number {
  const rows = batch.count(RECORD_BATCH.length);
  const lengths = batch.counts(RECORD_BATCH.nodes, 16);
  for (const length of [rows, ...lengths]) checkValueCount("a record batch", length);
  // The library would fill a short column with NULLs.
  for (let column = 0, node = 0; column < nodeCounts.length; node += nodeCounts[column++]) {
    if (lengths[node] !== rows) throw new RangeError("the columns of a record batch differ in length");
  }
  const [offsets, sizes] = [0, 8].map((offset) => batch.counts(RECORD_BATCH.buffers, 16, offset));
  const variadic = batch.counts(RECORD_BATCH.variadicCounts, 8).reduce((total, count) => total + count, 0);
  if (variadic > sizes.length || sizes.some((size, index) => size > 0 && offsets[index] + size > body.length)) {
    throw new RangeError("a buffer lies outside its record batch");
  }
  if (!batch.has(RECORD_BATCH.compression)) return body.length;
  const unpacked = (size: number, at: number): number => (size === 0 ? 0 : Number(body.readBigInt64LE(at)));
  return sizes.reduce((total, size, index) => total + Math.max(size, unpacked(size, offsets[index])), 0);
}
