/** Writes the types that a table declares with a given schema. Types that cannot fit are refused before any row. */
import { type Exact, multiply } from "../../../data/exact.js";
import { formatValue } from "../../../data/text/format.js";
import { type Field, INT, isBinary, isText, quoteName, typeName } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { fieldFinder } from "../../columns/convert.js";
import { shown } from "../text/text-error.js";
import { AvroError, type AvroOutput, bytesOfUnscaled } from "./avro-binary.js";
import { encodeDefault } from "./avro-defaults.js";
import { type AvroField, type AvroRecord, type AvroType, describe, type Scalar } from "./avro-schema.js";
import { naturalType, numberConverter, storedType } from "./avro-types.js";

export type Writer = (output: AvroOutput, value: Value) => void;

/** A field's name is its path. */
export function valueWriter(schema: AvroType, field: Field): Writer {
  const branches = schema.kind === "union" ? schema.branches : [schema];
  const nullIndex = branches.findIndex(({ kind }) => kind === "null");
  const writers = branches.map((branch) => presentWriter(branch, field));
  const closest = branches.findIndex(
    (branch, at) => writers[at] && isScalar(branch) && naturalType(branch).kind === field.type.kind,
  );
  const index = closest >= 0 ? closest : writers.findIndex((writer) => writer !== undefined);
  if (index < 0 && field.type.kind !== "NULL") {
    throw new AvroError(
      `${quoteName(field.name)} of type ${typeName(field.type)} cannot be written as ${describe(schema)}`,
    );
  }
  return (output, value) => {
    if (value === null && nullIndex < 0)
      throw new AvroError(`${quoteName(field.name)} is NULL, which the schema forbids`);
    if (schema.kind === "union") output.long(value === null ? nullIndex : index);
    if (value !== null) writers[index]!(output, value);
  };
}

function isScalar(type: AvroType): type is Scalar {
  return !["record", "enum", "array", "map", "union"].includes(type.kind);
}

function presentWriter(schema: AvroType, field: Field): Writer | undefined {
  const { name, type } = field;
  switch (schema.kind) {
    case "null":
    case "union":
      return undefined;
    case "record":
      return type.kind === "ROW" ? recordWriter(schema, type.fields, name === "" ? "" : `${name}.`) : undefined;
    case "enum":
      if (!isText(type)) return undefined;
      return (output, value) => {
        const index = schema.symbols.indexOf(value as string);
        if (index < 0) throw new AvroError(`${shown(value as string)} is not in the enum of ${quoteName(name)}`);
        output.long(index);
      };
    case "array": {
      if (type.kind !== "ARRAY") return undefined;
      const writeItem = valueWriter(schema.items, { name, type: type.element });
      return (output, value) => output.items(value as Value[], (item) => writeItem(output, item));
    }
    case "map":
      if (type.kind === "MAP" && isText(type.key)) return mapWriter(schema.items, { name, type: type.value });
      return type.kind === "MULTISET" && isText(type.element)
        ? mapWriter(schema.items, { name, type: INT })
        : undefined;
    default:
      return scalarWriter(schema, field);
  }
}

function recordWriter({ fields }: AvroRecord, given: readonly Field[], prefix: string): Writer {
  const targets = given.map(({ name }) => name).map(fieldFinder(fields));
  const sources = new Map(targets.map((target, source) => [target, source]));
  const homeless = given.find((_, source) => targets[source] < 0 || sources.get(targets[source]) !== source);
  if (homeless !== undefined) throw new AvroError(`the schema has no field for ${quoteName(prefix + homeless.name)}`);
  const writers = fields.map((field, target): Writer => {
    const source = sources.get(target);
    if (source === undefined) return absentWriter(field);
    const write = valueWriter(field.type, { name: prefix + given[source].name, type: given[source].type });
    return (output, row) => write(output, (row as Value[])[source]);
  });
  return (output, row) => {
    for (const write of writers) write(output, row);
  };
}

function absentWriter(field: AvroField): Writer {
  const bytes = encodeDefault({ ...field, default: field.default ?? null });
  return (output) => output.fixed(bytes);
}

function mapWriter(values: AvroType, field: Field): Writer {
  const writeValue = valueWriter(values, field);
  return (output, entries) =>
    output.items(entries as Value[][], ([key, value]) => {
      if (key === null) throw new AvroError(`${quoteName(field.name)} has a NULL key`);
      output.text(key as string);
      writeValue(output, value);
    });
}

function scalarWriter(schema: Scalar, { name, type }: Field): Writer | undefined {
  const stored = storedType(schema, type);
  const misfit = (value: Value): AvroError =>
    new AvroError(
      `${shown(formatValue(value, type, "UTC"))} does not fit the ${describe(schema)} of ${quoteName(name)}`,
    );
  const writeBytes = (output: AvroOutput, bytes: Uint8Array, value: Value): void => {
    if (schema.size === undefined) return output.binary(bytes);
    if (bytes.length !== schema.size) throw misfit(value);
    output.fixed(bytes);
  };
  if (stored.kind === "BOOLEAN")
    return type.kind === "BOOLEAN" ? (output, value) => output.byte(Number(value)) : undefined;
  if (isText(stored)) return isText(type) ? (output, value) => output.text(value as string) : undefined;
  if (isBinary(stored)) {
    if (isText(type)) return (output, value) => writeBytes(output, Buffer.from(value as string), value);
    return isBinary(type) ? (output, value) => writeBytes(output, value as Uint8Array, value) : undefined;
  }
  const convert = numberConverter(type, stored);
  if (convert === undefined) return undefined;
  const { kind } = schema;
  return (output, value) => {
    const number = convert(value as Exact);
    if (number === undefined) throw misfit(value);
    if (kind === "float" || kind === "double") return output[kind](number as number);
    if (stored.kind === "DECIMAL") return writeBytes(output, bytesOfUnscaled(number, schema.size), value);
    if (!holds(kind === "int" ? 32 : 64, number)) throw misfit(value);
    output.long(kind === "long" && stored.kind === "TIME" ? multiply(number, 1000) : number);
  };
}

function holds(bits: 32 | 64, value: Exact): boolean {
  return typeof value === "number" ? bits === 64 || (value | 0) === value : BigInt.asIntN(bits, value) === value;
}
