import fc from "fast-check";
import type { BytesColumn, Column } from "../../src/data/batch.js";
import { columnOf } from "../../src/data/builders.js";
import { exact } from "../../src/data/exact.js";
import { sliceColumn } from "../../src/data/slice.js";
import { isText, itemTypeOf, type SqlType, storageOf } from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";

const INTEGER_BITS = { TINYINT: 8n, SMALLINT: 16n, INT: 32n, DATE: 20n };

/** Clustered around the sizes at which an encoding or a code path changes. */
function exactValue(type: SqlType) {
  const max =
    type.kind === "DECIMAL" ? 10n ** BigInt(type.precision) - 1n : 2n ** ((INTEGER_BITS[type.kind] ?? 64n) - 1n) - 1n;
  const edges = [0n, 2n ** 8n, 2n ** 15n, 2n ** 26n, 2n ** 31n, 2n ** 32n, 2n ** 52n, 2n ** 53n, 2n ** 63n, max];
  const nearEdge = fc
    .tuple(fc.constantFrom(...edges), fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n))
    .map(([edge, offset, sign]) => sign * (edge + offset));
  return fc.oneof(fc.bigInt(-3n, 9n), nearEdge, fc.bigInt(-max, max)).map((value) => exact(value % (max + 1n)));
}

export const text = fc.string({ unit: fc.constantFrom("a", "b", " ", "é", "\uffee", "😀"), maxLength: 6 });

export function valueOfType(type: SqlType): fc.Arbitrary<Value> {
  return fc.option(presentValue(type), { freq: 8 });
}

function presentValue(type: SqlType): fc.Arbitrary<Value> {
  switch (storageOf(type)) {
    case "boolean":
      return fc.boolean();
    case "exact":
      return exactValue(type);
    case "floating":
      return fc.oneof(fc.constantFrom(0, -0, 1.5, NaN, Infinity), type.kind === "FLOAT" ? fc.float() : fc.double());
    case "text":
      return text;
    case "binary":
      return fc.uint8Array({ maxLength: 4 });
    case "list":
      return fc.array(valueOfType(itemTypeOf(type)), { maxLength: 3 });
    case "struct":
      return fc.tuple(...(type.kind === "ROW" ? type.fields : []).map((field) => valueOfType(field.type)));
  }
}

/** The same values in one of several physical forms. */
export function encode(type: SqlType, values: readonly Value[], form: number): Column {
  if (form % 3 === 1) return sliceColumn(columnOf(type, [...values, ...values]), values.length, 2 * values.length);
  const plain = columnOf(type, values);
  if (form % 3 === 0) return plain;
  if (plain.encoding === "number" && storageOf(type) === "exact")
    return { ...plain, values: new Float64Array(plain.values) };
  if (!isText(type)) return plain;
  const entries = ["unused", ...new Set(values.filter((value) => value !== null))];
  const codes = Uint8Array.from(values, (value) => Math.max(entries.indexOf(value), 0));
  return {
    encoding: "dictionary",
    validity: plain.validity,
    codes,
    dictionary: columnOf(type, entries) as BytesColumn,
  };
}
