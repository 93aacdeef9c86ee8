import { LimitError } from "../limits.js";

/** The types of Thrift's compact protocol that Parquet uses. */
const TYPE = { true: 1, false: 2, byte: 3, short: 4, int: 5, long: 6, double: 7, binary: 8, list: 9, struct: 12 };
const LONG_LIST = 15;
const MAX_VARINT_BYTES = 10;
/** Parquet's own structures need about ten. */
const MAX_DEPTH = 64;
/** Each becomes an object. A column chunk has about ten. */
const MAX_PARTS = 10_000_000;

/** Refuses a struct whose sizes do not fit its bytes. hyparquet allocates each list by the length that it claims. */
export function checkThrift(bytes: Uint8Array, start: number): void {
  let [at, parts] = [start, 0];

  function take(length: number): number {
    if (length > bytes.length - at) throw new RangeError("its metadata ends in the middle of a value");
    return (at += length) - length;
  }

  function varint(): number {
    for (let index = 0, value = 0, weight = 1; index < MAX_VARINT_BYTES; index++, weight *= 128) {
      const byte = bytes[take(1)];
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    throw new RangeError("a number in its metadata is too long");
  }

  function skip(type: number, depth: number): void {
    if (depth > MAX_DEPTH) throw new RangeError("its metadata is nested too deeply");
    if (type >= TYPE.binary && ++parts > MAX_PARTS) {
      throw new LimitError(`its metadata has more parts than the limit of ${MAX_PARTS}.`);
    }
    if (type === TYPE.short || type === TYPE.int || type === TYPE.long) varint();
    else if (type === TYPE.binary) take(varint());
    else if (type === TYPE.struct) skipStruct(depth + 1);
    else if (type === TYPE.list) skipList(depth + 1);
    else if (type === TYPE.double) take(8);
    else if (type >= TYPE.true && type <= TYPE.byte) take(1);
    else throw new RangeError("its metadata holds a value of an unknown type");
  }

  function skipStruct(depth: number): void {
    for (let header: number; ((header = bytes[take(1)]) & 15) !== 0;) {
      if (header >> 4 === 0) varint();
      // The header of a boolean field holds its value.
      if ((header & 15) > TYPE.false) skip(header & 15, depth);
    }
  }

  function skipList(depth: number): void {
    const header = bytes[take(1)];
    for (let left = header >> 4 === LONG_LIST ? varint() : header >> 4; left > 0; left--) skip(header & 15, depth);
  }

  skipStruct(0);
}
