import { DataError } from "../../../common/errors.js";
import { type Field, isFloating, isInteger, itemTypeOf, type RowType, type SqlType } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import type { Settings } from "../../../options/option.js";
import type { FileEncoder, FileSchema } from "../format.js";
import { BACKSLASH, QUOTE } from "../text/characters.js";
import { lineEncoder } from "../text/line-encoder.js";
import type { RowTemplate } from "../text/row-template.js";
import type { RowSpeller } from "../text/row-writer.js";
import { scalarFormatter, scientific } from "../text/scalars.js";
import { NULL_KEY_LITERAL, NULL_KEY_MODE, OMIT_NULLS, PLAIN_DECIMALS, timeSeparatorOf } from "./json-options.js";

type Writer = (value: Value) => string;

export function jsonEncoder({ fields, options }: FileSchema): FileEncoder {
  return lineEncoder(fields, jsonSpeller(fields, options));
}

export function jsonSpeller(fields: readonly Field[], options: Settings): RowSpeller {
  const write = objectWriter(fields, options);
  if (OMIT_NULLS.read(options) || fields.length === 0) return write;
  const template: RowTemplate = {
    fields: fields.map(({ name, type }, index) => ({
      type,
      prefix: `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`,
      nullText: "null",
      quote: quoteFor(type, options),
      write: presentWriter(type, options),
    })),
    end: "}",
    special: [QUOTE, BACKSLASH],
    timeSeparator: timeSeparatorOf(options),
  };
  return Object.assign(write, { template });
}

function quoteFor(type: SqlType, options: Settings): string | undefined {
  if (type.kind === "DECIMAL") return PLAIN_DECIMALS.read(options) ? "" : undefined;
  return type.kind === "BOOLEAN" || isInteger(type) ? "" : '"';
}

function valueWriter(type: SqlType, options: Settings): Writer {
  const write = presentWriter(type, options);
  return (value) => (value === null ? "null" : write(value));
}

function presentWriter(type: SqlType, options: Settings): Writer {
  if (type.kind === "ROW") return objectWriter(type.fields, options);
  if (type.kind === "MAP" || type.kind === "MULTISET") return mapWriter(itemTypeOf(type) as RowType, options);
  if (type.kind === "ARRAY") {
    const writeItem = valueWriter(type.element, options);
    return (value) => `[${(value as Value[]).map(writeItem).join()}]`;
  }
  const format = scalarFormatter(type, timeSeparatorOf(options));
  if (type.kind === "DECIMAL") return PLAIN_DECIMALS.read(options) ? format : (value) => scientific(format(value));
  if (type.kind === "BOOLEAN" || isInteger(type)) return format;
  if (isFloating(type)) return (value) => (Number.isFinite(value) ? format(value) : `"${format(value)}"`);
  return (value) => JSON.stringify(format(value));
}

export function objectWriter(fields: readonly Field[], options: Settings): Writer {
  const keys = fields.map(({ name }) => `${JSON.stringify(name)}:`);
  const writers = fields.map(({ type }) => valueWriter(type, options));
  const omitNulls = OMIT_NULLS.read(options);
  return (value) => {
    const row = value as Value[];
    let members = "";
    for (let index = 0; index < row.length; index++) {
      if (omitNulls && row[index] === null) continue;
      members += (members === "" ? "" : ",") + keys[index] + writers[index](row[index]);
    }
    return `{${members}}`;
  };
}

function mapWriter(entry: RowType, options: Settings): Writer {
  const writeValue = valueWriter(entry.fields[1].type, options);
  const mode = NULL_KEY_MODE.read(options);
  const nullKey = NULL_KEY_LITERAL.read(options);
  const membersOf = ([key, value]: Value[]): string[] => {
    if (key !== null || mode === "LITERAL") return [`${JSON.stringify(key ?? nullKey)}:${writeValue(value)}`];
    if (mode === "DROP") return [];
    throw new DataError(`JSON cannot hold a map with a NULL key. Set '${NULL_KEY_MODE.key}' to 'DROP' or 'LITERAL'.`);
  };
  return (value) => `{${(value as Value[][]).flatMap(membersOf).join()}}`;
}
