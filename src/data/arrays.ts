import type { NumberArray } from "./batch.js";

export type TypedArray = NumberArray | BigInt64Array;

export interface TypedArrayClass<T extends TypedArray> {
  new (length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}

export function classOf<T extends TypedArray>(array: T): TypedArrayClass<T> {
  // A Node Buffer is a Uint8Array whose own constructor is deprecated.
  return (array instanceof Uint8Array ? Uint8Array : array.constructor) as unknown as TypedArrayClass<T>;
}

/** A copy of `array` with room for at least `length` entries, and at least twice as many as before. */
export function grown<T extends TypedArray>(array: T, length: number): T {
  const larger = new (classOf(array))(Math.max(length, 2 * array.length));
  larger.set(array as never);
  return larger;
}

/** A copy of safe integers in the narrowest array that holds them. */
export function narrowed(values: NumberArray): NumberArray {
  if (values instanceof Uint8Array) return new Uint8Array(values);
  const bits = values instanceof Float64Array || values instanceof Float32Array ? bitsOfFloats(values) : bitsOf(values);
  if (bits >>> 8 === 0) return new Uint8Array(values);
  if ((bits & ~SIGN) >>> 15 === 0) return new Int16Array(values);
  return bits === BEYOND_32_BITS ? new Float64Array(values) : new Int32Array(values);
}

const SIGN = 1 << 31;
const BEYOND_32_BITS = 2 ** 32 - 1;

/** The bits that some value's magnitude uses, and `SIGN` if one is negative. */
function bitsOf(values: Int16Array | Int32Array): number {
  let bits = 0;
  for (let row = 0; row < values.length; row++) bits |= values[row] ^ ((values[row] >> 31) >>> 1);
  return bits;
}

function bitsOfFloats(values: Float32Array | Float64Array): number {
  let bits = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row] | 0;
    if (value !== values[row]) return BEYOND_32_BITS;
    bits |= value ^ ((value >> 31) >>> 1);
  }
  return bits;
}
