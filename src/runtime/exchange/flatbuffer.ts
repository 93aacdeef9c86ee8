/** As much of FlatBuffers as Arrow's IPC metadata needs. */

/** A table's fields by position. Numbers are whole and not negative, and may be read at any width. */
export type TableFields = readonly FieldValue[];

export type FieldValue =
  | undefined
  | number
  | { readonly kind: "table"; readonly fields: TableFields }
  | { readonly kind: "tables"; readonly items: readonly TableFields[] }
  /** A vector of structs that hold two 64-bit integers each, flattened. */
  | { readonly kind: "pairs"; readonly numbers: readonly number[] }
  | { readonly kind: "ascii"; readonly text: string };

/** Writes front to back, each table before its children. Every field takes eight bytes, which keeps all aligned. */
export class FlatBufferWriter {
  private bytes = new Uint8Array(4096);
  private view = new DataView(this.bytes.buffer);
  private size = 0;

  /** The result's length is a multiple of 8. It is valid until the next call. */
  write(root: TableFields): Uint8Array {
    this.bytes.fill(0, 0, this.size);
    this.size = 0;
    this.point(this.reserve(4), this.table(root));
    return this.bytes.subarray(0, this.size);
  }

  private table(fields: TableFields): number {
    const vtable = this.reserve(4 + 2 * fields.length);
    const table = this.reserve(8 + 8 * fields.length);
    this.view.setUint16(vtable, 4 + 2 * fields.length, true);
    this.view.setUint16(vtable + 2, 8 + 8 * fields.length, true);
    this.view.setInt32(table, table - vtable, true);
    for (let index = 0; index < fields.length; index++) {
      const value = fields[index];
      if (value === undefined) continue;
      const offset = 8 + 8 * index;
      this.view.setUint16(vtable + 4 + 2 * index, offset, true);
      if (typeof value === "number") this.setInt64(table + offset, value);
      else this.point(table + offset, this.child(value));
    }
    return table;
  }

  private child(value: Exclude<FieldValue, number | undefined>): number {
    switch (value.kind) {
      case "table":
        return this.table(value.fields);
      case "tables": {
        const vector = this.vector(value.items.length, 4 * value.items.length);
        value.items.forEach((item, index) => this.point(vector + 4 + 4 * index, this.table(item)));
        return vector;
      }
      case "pairs": {
        const vector = this.vector(value.numbers.length / 2, 8 * value.numbers.length);
        value.numbers.forEach((number, index) => this.setInt64(vector + 4 + 8 * index, number));
        return vector;
      }
      case "ascii": {
        const { text } = value;
        const vector = this.vector(text.length, text.length + 1);
        for (let index = 0; index < text.length; index++) this.bytes[vector + 4 + index] = text.charCodeAt(index);
        return vector;
      }
    }
  }

  /** The length sits just before a multiple of 8, where the items begin. */
  private vector(length: number, byteLength: number): number {
    const vector = this.reserve(8 + byteLength) + 4;
    this.view.setUint32(vector, length, true);
    return vector;
  }

  private point(from: number, to: number): void {
    this.view.setUint32(from, to - from, true);
  }

  private setInt64(at: number, value: number): void {
    this.view.setUint32(at, value >>> 0, true);
    this.view.setUint32(at + 4, Math.floor(value / 2 ** 32), true);
  }

  private reserve(byteLength: number): number {
    const start = this.size;
    this.size += padded(byteLength);
    if (this.size > this.bytes.length) {
      const larger = new Uint8Array(2 * this.size);
      larger.set(this.bytes);
      this.bytes = larger;
      this.view = new DataView(larger.buffer);
    }
    return start;
  }
}

export function padded(byteLength: number): number {
  return Math.ceil(byteLength / 8) * 8;
}

/** Reads what `FlatBufferWriter` wrote. It trusts the bytes, so check them first. */
export class FlatTable {
  private constructor(
    private readonly view: DataView,
    private readonly start: number,
  ) {}

  /** The table that the offset at `at` points to. */
  static at(view: DataView, at: number): FlatTable {
    return new FlatTable(view, at + view.getUint32(at, true));
  }

  has(field: number): boolean {
    const vtable = this.start - this.view.getInt32(this.start, true);
    const entry = 4 + 2 * field;
    return entry < this.view.getUint16(vtable, true) && this.view.getUint16(vtable + entry, true) !== 0;
  }

  number(field: number): number {
    return this.getInt64(this.positionOf(field));
  }

  table(field: number): FlatTable {
    return FlatTable.at(this.view, this.positionOf(field));
  }

  tables(field: number): FlatTable[] {
    const vector = this.vectorOf(field);
    const tables: FlatTable[] = [];
    const length = this.view.getUint32(vector, true);
    for (let index = 0; index < length; index++) tables.push(FlatTable.at(this.view, vector + 4 + 4 * index));
    return tables;
  }

  pairs(field: number): number[] {
    const vector = this.vectorOf(field);
    const numbers: number[] = [];
    const length = 2 * this.view.getUint32(vector, true);
    for (let index = 0; index < length; index++) numbers.push(this.getInt64(vector + 4 + 8 * index));
    return numbers;
  }

  private positionOf(field: number): number {
    return this.start + 8 + 8 * field;
  }

  private vectorOf(field: number): number {
    const at = this.positionOf(field);
    return at + this.view.getUint32(at, true);
  }

  private getInt64(at: number): number {
    const low = this.view.getUint32(at, true);
    const high = this.view.getUint32(at + 4, true);
    return high === 0 ? low : high * 2 ** 32 + low;
  }
}
