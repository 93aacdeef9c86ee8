import { isUtf8 } from "node:buffer";
import type { Batch, Column } from "../../../data/batch.js";
import { createBuilder } from "../../../data/builders.js";
import { type Field, isInteger, isNumeric, quoteName, type SqlType, typeName } from "../../../data/types.js";
import type { Value } from "../../../data/value.js";
import { type FastColumn, fastColumnFor, type SpellingRules } from "./fast-columns.js";
import type { ScalarRules } from "./scalars.js";
import { ABSENT, type Spans } from "./spans.js";
import { shown, TextError } from "./text-error.js";

/** A format's complete parser for one field. Raises a `TextError` for a bad one. */
export type FieldParser = (bytes: Buffer, start: number, end: number, kind: number) => Value;

export interface FieldRules extends ScalarRules, SpellingRules {
  /** A field that cannot be read becomes NULL. */
  readonly ignoreErrors: boolean;
  readonly decimalComma?: boolean;
  /** For files, the option that names their encoding. */
  readonly charsetKey?: string;
  /** What to do about text that the column's type cannot hold. */
  readonly advise?: (text: string, field: Field) => string;
}

export function misfit(text: string, field: Field, at: number, rules: FieldRules): TextError {
  const problem = `cannot read ${shown(text)} as ${typeName(field.type)} for ${quoteName(field.name)}.`;
  return new TextError(`${problem} ${rules.advise?.(text, field) ?? ""}`.trimEnd(), at);
}

export function checkUtf8(bytes: Buffer, start: number, end: number, charsetKey?: string): void {
  if (isUtf8(bytes.subarray(start, end))) return;
  const remedy = charsetKey === undefined ? "" : `, or name its encoding with the option '${charsetKey}'`;
  throw new TextError(
    `${shown(bytes.toString("utf8", start, end))} is not valid UTF-8. Save the file as UTF-8${remedy}.`,
    start,
  );
}

/** Turns one column of spans into a column of values. */
export interface SpanParser {
  parse(spans: Spans, column: number): Column;
}

/** Of several bad fields, reports the one that comes first. */
export function parseBatch(parsers: readonly SpanParser[], spans: Spans): Batch {
  const columns: Column[] = [];
  const { top } = spans.heap;
  let first: TextError | undefined;
  parsers.forEach((parser, index) => {
    try {
      columns.push(parser.parse(spans, index));
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      if (first === undefined || error.at < first.at) first = error;
    }
    spans.heap.top = top;
  });
  if (first !== undefined) throw first;
  return { length: spans.rows, columns };
}

export class ColumnParser implements SpanParser {
  private readonly fast: FastColumn | undefined;

  constructor(
    private readonly type: SqlType,
    private readonly parseField: FieldParser,
    private readonly rules: FieldRules,
  ) {
    // The kernels would take the point in 1.234 for the decimal one.
    this.fast = rules.decimalComma && isNumeric(type) && !isInteger(type) ? undefined : fastColumnFor(type, rules);
  }

  parse(spans: Spans, column: number): Column {
    const parseRow = (row: number): Value => this.parseCell(spans, row * spans.width + column);
    const parsed = this.fast?.(spans, column, parseRow);
    if (parsed !== undefined) return parsed;
    const builder = createBuilder(this.type);
    for (let row = 0; row < spans.rows; row++) builder.append(parseRow(row));
    return builder.finish();
  }

  private parseCell(spans: Spans, cell: number): Value {
    const kind = spans.kindOf(cell);
    if (kind === ABSENT) return null;
    try {
      if (!spans.validUtf8) checkUtf8(spans.bytes, spans.startOf(cell), spans.endOf(cell), this.rules.charsetKey);
      return this.parseField(spans.bytes, spans.startOf(cell), spans.endOf(cell), kind);
    } catch (error) {
      if (error instanceof TextError && this.rules.ignoreErrors) return null;
      throw error;
    }
  }
}
