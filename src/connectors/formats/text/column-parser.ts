import { isUtf8 } from "node:buffer";
import type { Batch, Column } from "../../../data/batch.js";
import { type BytesBuilder, type ColumnBuilder, createBuilder, type NumberBuilder } from "../../../data/builders.js";
import { bitsOf } from "../../../data/text/numbers.js";
import { type Field, isInteger, isText, isTimestamp, quoteName, scaleOf, type SqlType } from "../../../data/types.js";
import { ticksPerMs, typeName } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { dateAt, doubleAt, scaledAt, timestampAt, type TimestampSyntax } from "./fast-scalars.js";
import type { ScalarRules } from "./scalars.js";
import { ABSENT, PLAIN, type Spans } from "./spans.js";
import { shown, TextError } from "./text-error.js";

/** A format's complete parser for one field. Raises a `TextError` for a bad one. */
export type FieldParser = (bytes: Buffer, start: number, end: number, kind: number) => Value;

export interface FieldRules extends ScalarRules {
  /** A field that cannot be read becomes NULL. */
  readonly ignoreErrors: boolean;
}

export function misfit(text: string, { name, type }: Field, at: number, rules: FieldRules): TextError {
  const advice = rules.lossless
    ? " That type was inferred from the first rows. Declare the table with CREATE TABLE and a type that fits."
    : "";
  return new TextError(`cannot read ${shown(text)} as ${typeName(type)} for ${quoteName(name)}.${advice}`, at);
}

export function checkUtf8(bytes: Buffer, start: number, end: number): void {
  if (isUtf8(bytes.subarray(start, end))) return;
  throw new TextError(
    `${shown(bytes.toString("utf8", start, end))} is not valid UTF-8. Save the file as UTF-8.`,
    start,
  );
}

/** Parses the spans, and empties them. Of several bad fields, reports the one that comes first. */
export function parseBatch(parsers: readonly ColumnParser[], bytes: Buffer, spans: Spans, validUtf8: boolean): Batch {
  const columns: Column[] = [];
  let first: TextError | undefined;
  parsers.forEach((parser, index) => {
    try {
      columns.push(parser.parse(bytes, spans, index, validUtf8));
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      if (first === undefined || error.at < first.at) first = error;
    }
  });
  if (first !== undefined) throw first;
  const length = spans.rows;
  spans.rows = 0;
  return { length, columns };
}

/** The fast path that suits a type. */
const enum Path {
  None,
  Text,
  Scaled,
  Double,
  Date,
  Timestamp,
}

/** Turns one column of spans into a column of values. */
export class ColumnParser {
  private readonly builder: ColumnBuilder;
  private readonly path: Path;
  private readonly scale: number;
  /** Exact values of this size or more are left to the complete parser, which knows the type's range. */
  private readonly limit: number;
  private readonly syntax: TimestampSyntax;

  constructor(
    type: SqlType,
    private readonly parseField: FieldParser,
    private readonly rules: FieldRules,
  ) {
    this.builder = createBuilder(type);
    this.path = pathFor(type);
    this.scale = scaleOf(type);
    this.limit = type.kind === "DECIMAL" ? 10 ** type.precision : isInteger(type) ? 2 ** (bitsOf(type) - 1) : Infinity;
    const { timeSeparators } = rules;
    this.syntax = {
      separators: [timeSeparators.charCodeAt(0), timeSeparators.charCodeAt(timeSeparators.length - 1)],
      zoned: type.kind === "TIMESTAMP_LTZ",
      precision: isTimestamp(type) ? type.precision : 0,
      tickDigits: isTimestamp(type) ? 3 + Math.round(Math.log10(ticksPerMs(type))) : 0,
    };
  }

  parse(bytes: Buffer, spans: Spans, column: number, validUtf8: boolean): Column {
    if (this.path === Path.Text && validUtf8) this.appendTexts(bytes, spans, column);
    else if (this.path !== Path.Text && this.path !== Path.None) this.appendNumbers(bytes, spans, column);
    else
      for (let row = 0; row < spans.rows; row++) this.appendSlowly(bytes, spans, row * spans.width + column, validUtf8);
    return this.builder.finish();
  }

  private appendTexts(bytes: Buffer, spans: Spans, column: number): void {
    const { kinds, starts, ends, width, rows } = spans;
    const builder = this.builder as BytesBuilder;
    for (let cell = column; cell < rows * width; cell += width) {
      if (kinds[cell] === PLAIN) builder.appendBytes(bytes, starts[cell], ends[cell]);
      else this.appendSlowly(bytes, spans, cell, true);
    }
  }

  private appendNumbers(bytes: Buffer, spans: Spans, column: number): void {
    const { kinds, starts, ends, width, rows } = spans;
    const { path, scale, limit, syntax } = this;
    const builder = this.builder as NumberBuilder;
    for (let cell = column; cell < rows * width; cell += width) {
      let value = NaN;
      if (kinds[cell] === PLAIN) {
        if (path === Path.Scaled) value = scaledAt(bytes, starts[cell], ends[cell], scale);
        else if (path === Path.Date) value = dateAt(bytes, starts[cell], ends[cell]);
        else if (path === Path.Double) value = doubleAt(bytes, starts[cell], ends[cell]);
        else value = timestampAt(bytes, starts[cell], ends[cell], syntax);
      }
      if (Math.abs(value) < limit) builder.appendNumber(value);
      else this.appendSlowly(bytes, spans, cell, true);
    }
  }

  private appendSlowly(bytes: Buffer, { kinds, starts, ends }: Spans, cell: number, validUtf8: boolean): void {
    if (kinds[cell] === ABSENT) return this.builder.appendNull();
    let value: Value = null;
    try {
      if (!validUtf8) checkUtf8(bytes, starts[cell], ends[cell]);
      value = this.parseField(bytes, starts[cell], ends[cell], kinds[cell]);
    } catch (error) {
      if (!(error instanceof TextError && this.rules.ignoreErrors)) throw error;
    }
    this.builder.append(value);
  }
}

function pathFor(type: SqlType): Path {
  if (isText(type)) return Path.Text;
  if (isInteger(type) || type.kind === "DECIMAL") return Path.Scaled;
  if (isTimestamp(type)) return Path.Timestamp;
  return type.kind === "DOUBLE" ? Path.Double : type.kind === "DATE" ? Path.Date : Path.None;
}
