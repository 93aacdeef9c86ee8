import { isValid, type NumberArray, type Validity } from "./batch.js";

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
  const [min, max] = [least(values, null), greatest(values, null)];
  if (min >= 0 && max < 2 ** 8) return new Uint8Array(values);
  if (min >= -(2 ** 15) && max < 2 ** 15) return new Int16Array(values);
  if (min >= -(2 ** 31) && max < 2 ** 31) return new Int32Array(values);
  return new Float64Array(values);
}

export function least(values: NumberArray, validity: Validity): number {
  let min = Infinity;
  for (let row = 0; row < values.length; row++) if (values[row] < min && isValid(validity, row)) min = values[row];
  return min;
}

export function greatest(values: NumberArray, validity: Validity): number {
  let max = -Infinity;
  for (let row = 0; row < values.length; row++) if (values[row] > max && isValid(validity, row)) max = values[row];
  return max;
}
