import { DataError, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { compareValues } from "../../data/compare.js";
import {
  arrayOf,
  type ArrayType,
  INT,
  mapOf,
  type MapType,
  type MultisetType,
  rowOf,
  type RowType,
  type SqlType,
  typeName,
} from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { commonType } from "../coercion.js";
import { form, overloaded, prepared, scalar } from "../define.js";
import type { Argument, FunctionContext, Implementation, ScalarFunction, Signature, TypedCall } from "../definition.js";
import { anything, array, count, keyword, map, multiset, repeated } from "../parameters.js";
import { looselyAs } from "../typing.js";
import { distinctEntries, type Entry } from "../value-map.js";
import { conversion } from "./conversions.js";

function typeArray(types: readonly SqlType[]): Signature | undefined {
  const element = commonType(types);
  return element && { parameters: types.map((type) => looselyAs(element, type)), result: arrayOf(element) };
}

function typeMap(types: readonly SqlType[]): Signature | undefined {
  const parts = [0, 1].map((side) => commonType(types.filter((_, index) => index % 2 === side)));
  if (types.length % 2 !== 0 || !parts.every((part) => part !== undefined)) return undefined;
  return { parameters: types.map((type, at) => looselyAs(parts[at % 2], type)), result: mapOf(parts[0], parts[1]) };
}

function pairsOf(values: readonly Value[]): Entry[] {
  return Array.from({ length: values.length / 2 }, (_, index) => [values[2 * index], values[2 * index + 1]]);
}

function typeSubscript([list]: readonly SqlType[], [, { constant }]: readonly Argument[]): SqlType {
  if (typeof constant === "number" && constant < 1) {
    throw new SqlError(`Array subscripts count from 1, but this one is ${constant}.`);
  }
  return (list as ArrayType).element;
}

function typeLookup([collection, sought]: readonly SqlType[]): Signature | undefined {
  const entries = collection as MapType | MultisetType;
  const key = commonType([keyTypeOf(entries), sought]);
  const result = entries.kind === "MAP" ? entries.value : INT;
  return key && { parameters: [collection, looselyAs(key, sought)], result };
}

function keyTypeOf(type: MapType | MultisetType): SqlType {
  return type.kind === "MAP" ? type.key : type.element;
}

/** The keys are widened to the subscript's type rather than the reverse, so that `m[1.5]` does not find the key 1. */
function lookUp({ args: [collection, sought] }: TypedCall, { timeZone }: FunctionContext): Implementation {
  const keyType = keyTypeOf(collection.type as MapType | MultisetType);
  const widen = conversion(keyType, looselyAs(sought.type, keyType), timeZone)!;
  return (entries: Entry[], wanted: Value) =>
    entries.find(([key]) => key !== null && compareValues(widen(key as never), wanted) === 0)?.[1] ?? null;
}

/** A name in the wrong case is accepted if only one field matches. */
function fieldIndex([{ type }, { constant }]: readonly Argument[]): number {
  const [names, name] = [(type as RowType).fields.map((field) => field.name), constant as string];
  const matches = names.includes(name) ? [name] : names.filter((other) => other.toLowerCase() === name.toLowerCase());
  if (matches.length === 1) return names.indexOf(matches[0]);
  throw new SqlError(`${typeName(type)} has no field '${name}'.${didYouMean(name, names)}`);
}

function onlyElement(items: Value[]): Value {
  if (items.length > 1) throw new DataError(`ELEMENT needs an array of at most one element, but got ${items.length}.`);
  return items[0] ?? null;
}

const acceptsNulls = true;

export const constructors: readonly ScalarFunction[] = [
  scalar("ARRAY", [anything, repeated(anything)], typeArray, (...items: Value[]) => items, {
    acceptsNulls,
    usage: "ARRAY[value, ...] with values of a common type",
  }),
  scalar("MAP", [anything, repeated(anything)], typeMap, (...values: Value[]) => distinctEntries(pairsOf(values)), {
    acceptsNulls,
    usage: "MAP[key, value, ...] with keys of a common type and values of a common type",
  }),
  scalar(
    "ROW",
    [anything, repeated(anything)],
    (types) => rowOf(types.map((type, index) => ({ name: `EXPR$${index}`, type }))),
    (...fields: Value[]) => fields,
    { acceptsNulls },
  ),
  overloaded(
    "ITEM",
    [
      form([array, count], typeSubscript, (items: Value[], index: number) => items[index - 1] ?? null),
      form([map, anything], typeLookup, prepared(lookUp)),
      form([multiset, anything], typeLookup, prepared(lookUp)),
    ],
    { usage: "array[integer] or map[key]" },
  ),
  scalar(
    "FIELD",
    [anything, keyword],
    ([row], args) => (row.kind === "ROW" ? row.fields[fieldIndex(args)].type : undefined),
    prepared(({ args }) => {
      const index = fieldIndex(args);
      return (fields: Value[]) => fields[index];
    }),
    { usage: "a ROW" },
  ),
  scalar("ELEMENT", [array], ([list]) => (list as ArrayType).element, onlyElement),
  scalar(
    "$ELEMENTS",
    [multiset],
    ([bag]) => arrayOf((bag as MultisetType).element),
    (entries: [Value, number][]) => entries.flatMap(([element, copies]) => Array<Value>(copies).fill(element)),
  ),
];
