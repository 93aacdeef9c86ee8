import { claimHeap, HEAP_BYTES_PER_ITEM } from "../../../data/heap.js";
import { parseInteger } from "../../../data/text/numbers.js";
import { type Field, isInteger, isText, itemTypeOf, type RowType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../text/characters.js";
import { type FieldParser, type FieldRules, misfit } from "../text/column-parser.js";
import { hint } from "../text/file-text-options.js";
import { scalarParser } from "../text/scalars.js";
import { PLAIN } from "../text/spans.js";
import { shown, TextError } from "../text/text-error.js";
import { SAMPLE_SIZE } from "./json-options.js";
import { compactAt, isNullAt, stringAt, walk } from "./json-syntax.js";

export interface JsonRules extends FieldRules {
  readonly failOnMissing: boolean;
}

/** Reads a JSON value whose syntax has been checked. `undefined` means that it does not fit the type. */
type Reader<Result = Value> = (bytes: Buffer, start: number, end: number) => Result;

/** The span of a string without escapes leaves its quotes out. */
export function jsonFieldParser(field: Field, rules: JsonRules): FieldParser {
  const read = valueReader(field, rules);
  return (bytes, start, end, kind) =>
    kind === PLAIN && bytes[start - 1] === QUOTE ? read(bytes, start - 1, end + 1) : read(bytes, start, end);
}

export const SAMPLE_MORE = `To infer from more, add ${hint(SAMPLE_SIZE, "1 gb")} after the file's name.`;

export function unknownKey(key: string, at: number): TextError {
  return new TextError(
    `the key ${shown(key)} is not in the first rows, from which the columns were inferred. ${SAMPLE_MORE}`,
    at,
  );
}

export function missingKey(key: string, at: number): TextError {
  return new TextError(`the key ${shown(key)} is missing, and 'json.fail-on-missing-field' is set.`, at);
}

function valueReader(field: Field, rules: JsonRules): Reader {
  const read = readerFor(field, rules);
  return (bytes, start, end) => {
    claimHeap(HEAP_BYTES_PER_ITEM);
    const value = isNullAt(bytes, start) ? null : read(bytes, start, end);
    if (value !== undefined || rules.ignoreErrors) return value ?? null;
    const text = bytes[start] === QUOTE ? stringAt(bytes, start, end) : bytes.toString("utf8", start, end);
    throw misfit(text, field, start, rules);
  };
}

function readerFor({ name, type }: Field, rules: JsonRules): Reader<Value | undefined> {
  switch (type.kind) {
    case "ARRAY":
      return arrayReader(valueReader({ name, type: type.element }, rules));
    case "MAP":
    case "MULTISET":
      return mapReader(valueReader({ name, type: (itemTypeOf(type) as RowType).fields[1].type }, rules));
    case "ROW":
      return rowReader(name, type, rules);
    default:
      return scalarReader({ name, type }, rules);
  }
}

function scalarReader({ type }: Field, rules: JsonRules): Reader<Value | undefined> {
  const parse = scalarParser(type, rules);
  const cutsFractions = isInteger(type) && !rules.lossless;
  return (bytes, start, end) => {
    const first = bytes[start];
    if (first === QUOTE) return parse(stringAt(bytes, start, end));
    if (first === OPEN_BRACE || first === OPEN_BRACKET) return isText(type) ? compactAt(bytes, start, end) : undefined;
    const text = bytes.toString("latin1", start, end);
    const value = parse(text);
    if (value !== undefined || !cutsFractions || !/\d[.eE]/.test(text)) return value;
    if (!Number.isInteger(Number(text)))
      rules.warn("A JSON number lost its fraction in an integer column, as in Flink.");
    return parseInteger(/e/i.test(text) ? Math.trunc(Number(text)).toFixed() : text.split(".")[0], type);
  };
}

function arrayReader(readItem: Reader): Reader<Value | undefined> {
  return (bytes, start) => {
    if (bytes[start] !== OPEN_BRACKET) return undefined;
    const items: Value[] = [];
    walk(bytes, start, (_, from, to) => items.push(readItem(bytes, from, to)));
    return items;
  };
}

function mapReader(readValue: Reader): Reader<Value | undefined> {
  return (bytes, start) => {
    if (bytes[start] !== OPEN_BRACE) return undefined;
    const entries = new Map<string, Value>();
    walk(bytes, start, (key, from, to) => entries.set(key, readValue(bytes, from, to)));
    return [...entries];
  };
}

function rowReader(path: string, { fields }: RowType, rules: JsonRules): Reader<Value | undefined> {
  const indexes = new Map(fields.map(({ name }, index) => [name, index]));
  const readers = fields.map(({ name, type }) => valueReader({ name: `${path}.${name}`, type }, rules));
  return (bytes, start) => {
    if (bytes[start] !== OPEN_BRACE) return undefined;
    const values: (Value | undefined)[] = fields.map(() => (rules.failOnMissing ? undefined : null));
    walk(bytes, start, (key, from, to) => {
      const index = indexes.get(key);
      if (index !== undefined) values[index] = readers[index](bytes, from, to);
      else if (rules.lossless) throw unknownKey(`${path}.${key}`, from);
    });
    if (values.includes(undefined)) throw missingKey(`${path}.${fields[values.indexOf(undefined)].name}`, start);
    return values as Value[];
  };
}
