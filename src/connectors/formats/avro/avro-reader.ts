/** Reads what was written with one schema as the types that a table declares. */
import { divideFlooring, type Exact } from "../../../data/exact.js";
import { formatValue } from "../../../data/text/format.js";
import { type Field, INT, isBinary, isText, quoteName, type SqlType, typeName } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { fieldFinder } from "../../columns/convert.js";
import { AvroError, AvroInput, unscaledOf } from "./avro-binary.js";
import { encodeDefault } from "./avro-defaults.js";
import { type AvroField, type AvroRecord, type AvroType, describe, MAX_DEPTH } from "./avro-schema.js";
import { presentBranches, type Scalar } from "./avro-schema.js";
import { numberConverter, storedType } from "./avro-types.js";

export type Reader<Result = Value> = (input: AvroInput) => Result;

/** A field's name is its path. `expected` is its type in the reader's schema, which gives defaults. */
export function valueReader(written: AvroType, field: Field, expected?: AvroType): Reader {
  const { name, type } = field;
  const inner = expected && presentBranches(expected).find(({ kind }) => kind === written.kind);
  const itemReader = (items: AvroType, itemType: SqlType): Reader =>
    valueReader(items, { name, type: itemType }, inner && "items" in inner ? inner.items : undefined);
  switch (written.kind) {
    case "null":
      return () => null;
    case "union": {
      const branches = written.branches.map((branch) => valueReader(branch, field, expected));
      return (input) => input.choose(branches)(input);
    }
    case "record":
      if (type.kind !== "ROW") return mismatch(written, field);
      return recordReader(written, type.fields, name === "" ? "" : `${name}.`, inner as AvroRecord | undefined);
    case "enum":
      return isText(type) ? (input) => input.choose(written.symbols) : mismatch(written, field);
    case "array":
      return type.kind === "ARRAY" ? arrayReader(itemReader(written.items, type.element)) : mismatch(written, field);
    case "map":
      if (type.kind === "MAP" && isText(type.key)) return mapReader(itemReader(written.items, type.value));
      if (type.kind === "MULTISET" && isText(type.element)) return mapReader(itemReader(written.items, INT));
      return mismatch(written, field);
    default:
      return scalarReader(written, field) ?? mismatch(written, field);
  }
}

/** As in Avro, a type that does not fit is only an error when a value of it is met. */
function mismatch(written: AvroType, { name, type }: Field): Reader {
  return () => {
    throw new AvroError(`its ${describe(written)} cannot be read as ${typeName(type)} for ${quoteName(name)}`);
  };
}

function recordReader(written: AvroRecord, wanted: readonly Field[], prefix: string, expected?: AvroRecord): Reader {
  const [findWritten, findExpected] = [written.fields, expected?.fields ?? []].map(fieldFinder);
  const readers = written.fields.map((): [slot: number, read: Reader][] => []);
  const absent = wanted.map(({ name, type }, slot): Value => {
    const [source, declared] = [findWritten(name), expected?.fields[findExpected(name)]];
    const field = { name: prefix + name, type };
    if (source < 0) return declared?.default === undefined ? null : defaultOf(declared, field);
    readers[source].push([slot, valueReader(written.fields[source].type, field, declared?.type)]);
    return null;
  });
  return (input) => {
    const row = absent.slice();
    for (let source = 0; source < readers.length; source++) {
      const start = input.at;
      if (readers[source].length === 0) skip(written.fields[source].type, input, 0);
      // Columns that differ only in letter case may share a field.
      for (const [slot, read] of readers[source]) {
        input.at = start;
        row[slot] = read(input);
      }
    }
    return row;
  };
}

function defaultOf(declared: AvroField, field: Field): Value {
  const bytes = encodeDefault(declared);
  return valueReader(declared.type, field)(new AvroInput(bytes).select(0, bytes.length));
}

function arrayReader(readItem: Reader): Reader {
  return (input) => {
    const items: Value[] = [];
    input.eachItem(() => items.push(readItem(input)));
    return items;
  };
}

function mapReader(readValue: Reader): Reader {
  return (input) => {
    const entries = new Map<string, Value>();
    input.eachItem(() => entries.set(input.text(), readValue(input)));
    return [...entries];
  };
}

function scalarReader(written: Scalar, { name, type }: Field): Reader | undefined {
  const stored = storedType(written, type);
  if (stored.kind === "BOOLEAN") return type.kind === "BOOLEAN" ? (input) => input.boolean() : undefined;
  if (isText(stored) || isBinary(stored)) {
    if (isText(type)) return (input) => input.text(written.size);
    return isBinary(type) ? (input) => input.binary(written.size) : undefined;
  }
  const [read, convert] = [numberReader(written, stored), numberConverter(stored, type)];
  if (convert === undefined) return undefined;
  return (input) => {
    const value = read(input);
    const converted = convert(value);
    if (converted !== undefined) return converted;
    throw new AvroError(`${formatValue(value, stored, "UTC")} does not fit ${typeName(type)} for ${quoteName(name)}`);
  };
}

function numberReader({ kind, size }: Scalar, stored: SqlType): Reader<Exact> {
  if (kind === "int") return (input) => input.int();
  if (kind === "long")
    return stored.kind === "TIME" ? (input) => divideFlooring(input.long(), 1000) : (input) => input.long();
  if (kind === "float") return (input) => input.bytes.readFloatLE(input.take(4));
  if (kind === "double") return (input) => input.bytes.readDoubleLE(input.take(8));
  return (input) => unscaledOf(input.binary(size));
}

const FIXED_SIZES: Partial<Record<Scalar["kind"], number>> = { null: 0, boolean: 1, float: 4, double: 8 };

function skip(type: AvroType, input: AvroInput, depth: number): void {
  if (depth > MAX_DEPTH) throw new AvroError(`it is nested deeper than the limit of ${MAX_DEPTH} levels`);
  switch (type.kind) {
    case "union":
      return skip(input.choose(type.branches), input, depth + 1);
    case "record": {
      const start = input.at;
      for (const field of type.fields) skip(field.type, input, depth + 1);
      // Records of no bytes that each hold the next twice would never end.
      return input.countItems(Number(input.at === start));
    }
    case "array":
    case "map":
      return input.eachItem(() => {
        if (type.kind === "map") input.take(input.long());
        skip(type.items, input, depth + 1);
      });
    case "int":
    case "long":
    case "enum":
      return void input.long();
    default:
      input.take(FIXED_SIZES[type.kind] ?? type.size ?? input.long());
  }
}
