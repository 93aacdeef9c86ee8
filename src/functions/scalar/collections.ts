import { DataError } from "../../common/errors.js";
import { comparerOf, compareValues } from "../../data/compare.js";
import {
  arrayOf,
  type ArrayType,
  BOOLEAN,
  INT,
  isText,
  itemTypeOf,
  mapOf,
  type MapType,
  type SqlType,
  STRING,
} from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { checkJoinedLength } from "../characters.js";
import { commonType } from "../coercion.js";
import { form, overloaded, type Prepared, prepared, scalar } from "../define.js";
import type { Implementation, ScalarFunction, Signature } from "../definition.js";
import {
  anything,
  array,
  condition,
  count,
  map,
  multiset,
  optional,
  type Parameter,
  repeated,
  text,
} from "../parameters.js";
import { allAlike, likeFirst, looselyAs, type Returns } from "../typing.js";
import { distinctEntries, distinctValues, type Entry, keyOf } from "../value-map.js";

const elementOf = ([list]: readonly SqlType[]): SqlType => (list as ArrayType).element;

/** An array and a value that could be one of its elements. Without a `result`, the call gives such an array. */
function withElement(result?: SqlType): Returns {
  return (types): Signature | undefined => {
    const element = commonType([elementOf(types), types[1]]);
    if (!element) return undefined;
    const list = arrayOf(result ? looselyAs(element, elementOf(types)) : element);
    return { parameters: [list, looselyAs(element, types[1])], result: result ?? list };
  };
}

/** An implementation that has to know the type of the elements to compare them. */
function comparing(implement: (type: SqlType) => Implementation): Prepared {
  return prepared(({ args }) => implement(elementOf([args[0].type])));
}

type OfElement = (items: Value[], element: Value, type: SqlType) => Value;

/** The element may be NULL, and then stands for the array's NULLs. */
function ofElement(name: string, returns: Returns, run: OfElement): ScalarFunction {
  return scalar(
    name,
    [array, anything],
    returns,
    comparing((type) => (items: Value[] | null, element: Value) => items && run(items, element, type)),
    {
      acceptsNulls: true,
      usage: `${name}(array, element)`,
    },
  );
}

function indexOf(items: Value[], element: Value, type: SqlType): number {
  const compare = comparerOf(type);
  return items.findIndex((item) => compare(item, element) === 0);
}

function remove(items: Value[], element: Value, type: SqlType): Value[] {
  const compare = comparerOf(type);
  return items.filter((item) => compare(item, element) !== 0);
}

/** Both ends are included. They count from 1, or from the end if negative. */
function slice(items: Value[], first: number, last: number = items.length): Value[] {
  const place = (position: number): number => (position < 0 ? items.length + position + 1 : Math.max(position, 1));
  return items.slice(Math.max(place(first) - 1, 0), Math.max(place(last), 0));
}

function sort(items: Value[], ascending: boolean = true, nullsFirst: boolean = ascending): Value[] {
  const nulls = items.filter((item) => item === null);
  const sorted = items.filter((item) => item !== null).sort((a, b) => (ascending ? 1 : -1) * compareValues(a, b));
  return nullsFirst ? [...nulls, ...sorted] : [...sorted, ...nulls];
}

function extreme(name: string, sign: number): ScalarFunction {
  const better = (best: Value, item: Value): Value =>
    item !== null && (best === null || sign * compareValues(item, best) > 0) ? item : best;
  return scalar(name, [array], elementOf, (items: Value[]) => items.reduce(better, null));
}

function sifting(name: string, keepsShared: boolean): ScalarFunction {
  const sift = comparing((type) => (items: Value[], others: Value[]) => {
    const shared = new Set(others.map((other) => keyOf(other, type)));
    const kept = items.filter((item) => shared.has(keyOf(item, type)) === keepsShared);
    return distinctValues(kept, type);
  });
  return scalar(name, [array, array], allAlike, sift);
}

const union = comparing(
  (type) =>
    (a: Value[], b: Value[] = []) =>
      distinctValues([...a, ...b], type),
);

const printedArray: Parameter = {
  label: "array",
  accept: (arg) =>
    array.accept(arg) && (arg.type.kind === "ARRAY" && isText(arg.type.element) ? arg.type : arrayOf(STRING)),
};

function join(items: (string | null)[], separator: string, nullText?: string): string {
  const parts = items.flatMap((item) => item ?? nullText ?? []);
  checkJoinedLength(parts, separator.length);
  return parts.join(separator);
}

function concatenate(...lists: Value[][]): Value[] {
  checkJoinedLength(lists);
  return ([] as Value[]).concat(...lists);
}

function mapFromArrays(keys: Value[], values: Value[]): Value {
  if (keys.length === values.length) return distinctEntries(keys.map((key, index) => [key, values[index]]));
  throw new DataError(`MAP_FROM_ARRAYS got ${keys.length} keys, but ${values.length} values.`);
}

function ofMap(name: string, element: (type: MapType) => SqlType, pick: (entry: Entry) => Value): ScalarFunction {
  return scalar(
    name,
    [map],
    ([type]) => arrayOf(element(type as MapType)),
    (entries: Entry[]) => entries.map(pick),
  );
}

export const collections: readonly ScalarFunction[] = [
  overloaded(
    "CARDINALITY",
    [array, map, multiset].map((collection) => form([collection], INT, (items: Value[]) => items.length)),
  ),
  ofElement("ARRAY_APPEND", withElement(), (items, element) => [...items, element]),
  ofElement("ARRAY_PREPEND", withElement(), (items, element) => [element, ...items]),
  ofElement("ARRAY_REMOVE", withElement(), remove),
  ofElement("ARRAY_CONTAINS", withElement(BOOLEAN), (items, element, type) => indexOf(items, element, type) >= 0),
  ofElement("ARRAY_POSITION", withElement(INT), (items, element, type) =>
    element === null ? null : indexOf(items, element, type) + 1,
  ),
  scalar("ARRAY_DISTINCT", [array], likeFirst, union),
  scalar("ARRAY_REVERSE", [array], likeFirst, (items: Value[]) => items.toReversed()),
  scalar("ARRAY_SLICE", [array, count, optional(count)], likeFirst, slice),
  scalar("ARRAY_SORT", [array, optional(condition), optional(condition)], likeFirst, sort),
  scalar("ARRAY_CONCAT", [array, repeated(array)], allAlike, concatenate),
  scalar("ARRAY_UNION", [array, array], allAlike, union),
  sifting("ARRAY_INTERSECT", true),
  sifting("ARRAY_EXCEPT", false),
  extreme("ARRAY_MAX", 1),
  extreme("ARRAY_MIN", -1),
  scalar("ARRAY_JOIN", [printedArray, text, optional(text)], STRING, join),
  ofMap(
    "MAP_KEYS",
    ({ key }) => key,
    ([key]) => key,
  ),
  ofMap(
    "MAP_VALUES",
    ({ value }) => value,
    ([, value]) => value,
  ),
  ofMap("MAP_ENTRIES", itemTypeOf, (entry) => entry),
  scalar(
    "MAP_FROM_ARRAYS",
    [array, array],
    ([keys, values]) => mapOf(elementOf([keys]), elementOf([values])),
    mapFromArrays,
  ),
  scalar("MAP_UNION", [map, repeated(map)], allAlike, (...maps: Entry[][]) => distinctEntries(maps.flat())),
];
