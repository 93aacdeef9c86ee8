import { classOf } from "../../../data/arrays.js";
import type { Batch, Column, DictionaryColumn, NumberArray, NumberColumn } from "../../../data/batch.js";
import { allRows } from "../../../data/gather.js";
import { GOLDEN_RATIO } from "../../../data/hash.js";
import { type Address, MAX_SHELVED_BYTES, TRAYS, workbench } from "../../../data/workbench.js";
import { SMALL_DICTIONARY } from "../../../expr/code/operand.js";
import { type IntegerTest, type SieveLoop, withAllRows } from "./sieve.js";

/**
 * A loop that runs a SIMD kernel, if one suits the sieve and the sample's shape. Its bitmap must lie in the workbench.
 * `at` has the positions of the sieve's columns in the batch.
 */
export function kernelLoop(
  test: IntegerTest | undefined,
  at: readonly number[],
  sample: Batch,
  generate: () => SieveLoop,
): SieveLoop | undefined {
  const columns = at.map((index) => sample.columns[index]);
  const loop =
    test && columns.every(({ encoding }) => encoding === "number")
      ? integerLoop(test, at, columns.map(integersOf))
      : undefined;
  return loop ?? (columns.length === 1 && hasFewValues(columns[0]) ? tabulatedLoop(generate(), at[0]) : undefined);
}

function integerLoop(test: IntegerTest, at: readonly number[], samples: readonly NumberArray[]): SieveLoop | undefined {
  const { kernels } = workbench();
  const width = samples[0].BYTES_PER_ELEMENT;
  const suits = "bits" in test ? test.bits.byteLength <= MAX_SHELVED_BYTES : width < 8;
  if (!suits || samples.some((sample) => sample instanceof Float32Array)) return undefined;
  switch (test.kind) {
    case "range": {
      const [min, max] = [Math.max(test.min, -(2 ** 31)), Math.min(test.max, 2 ** 31 - 1)];
      if (min > max) return (_input, _base, bitmap) => void bitmap.fill(0);
      return (input, base, bitmap) => {
        const values = put(TRAYS.left, input.columns[at[0]], base, bitmap);
        kernels.keepRange(bitmap.byteOffset, bitmap.length, values, width, min, max - min);
      };
    }
    case "less":
      if (samples[1].BYTES_PER_ELEMENT !== width) return undefined;
      return (input, base, bitmap) => {
        const left = put(TRAYS.left, input.columns[at[0]], base, bitmap);
        const right = put(TRAYS.right, input.columns[at[1]], base, bitmap);
        kernels.keepLess(bitmap.byteOffset, bitmap.length, left, right, width, test.inverted);
      };
    case "members":
      return (input, base, bitmap) => keepMembers(input.columns[at[0]], base, bitmap, test.min, test.bits);
    case "hashed":
      return (input, base, bitmap) => {
        const [values, set] = [put(TRAYS.left, input.columns[at[0]], base, bitmap), workbench().shelve(test.bits)];
        kernels.keepHashed(bitmap.byteOffset, bitmap.length, values, width, GOLDEN_RATIO, set, test.shift);
      };
  }
}

/** Any test of a column with few possible values is made once on each value, and then looked up. */
function tabulatedLoop(plain: SieveLoop, at: number): SieveLoop {
  let known: { readonly dictionary: Column | null; readonly passing: Int32Array } | undefined;
  return (input, base, bitmap) => {
    const column = input.columns[at] as NumberColumn | DictionaryColumn;
    const dictionary = column.encoding === "dictionary" ? column.dictionary : null;
    if (known?.dictionary !== dictionary) {
      const length = dictionary === null ? 2 ** 8 : dictionary.offsets.length - 1;
      const each = new (classOf(integersOf(column)))(length);
      each.set(allRows(length));
      const everyValue =
        column.encoding === "number"
          ? { ...column, values: each }
          : { ...column, codes: each as DictionaryColumn["codes"] };
      known = { dictionary, passing: withAllRows(new Int32Array((length + 31) >> 5), length) };
      plain({ length, columns: input.columns.with(at, everyValue) }, 0, known.passing);
    }
    keepMembers(column, base, bitmap, 0, known.passing);
  };
}

function keepMembers(column: Column, base: number, bitmap: Int32Array, min: number, bits: Int32Array): void {
  const [values, set] = [put(TRAYS.left, column, base, bitmap), workbench().shelve(bits)];
  const width = integersOf(column).BYTES_PER_ELEMENT;
  workbench().kernels.keepMembers(bitmap.byteOffset, bitmap.length, values, width, min, set, 32 * bits.length);
}

function put(tray: Address, column: Column, base: number, bitmap: Int32Array): Address {
  return workbench().put(tray, integersOf(column), base, base + 32 * bitmap.length);
}

function integersOf(column: Column): NumberArray {
  return column.encoding === "dictionary" ? column.codes : (column as NumberColumn).values;
}

function hasFewValues(column: Column): boolean {
  if (column.validity !== null) return false;
  if (column.encoding === "dictionary") return column.dictionary.offsets.length - 1 <= SMALL_DICTIONARY;
  return column.encoding === "number" && column.values instanceof Uint8Array;
}
