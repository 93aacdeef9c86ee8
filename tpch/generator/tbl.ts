import { assert } from "../../src/common/assert.js";
import { type Batch, byteSizeOf, type BytesColumn, type Column } from "../../src/data/batch.js";
import type { Field } from "../../src/data/types.js";

/** Writes a row's field at `at`, and returns where it ends. */
type FieldWriter = (row: number, at: number) => number;

/** Enough for a separator and any number, date or dictionary entry. */
const MAX_SHORT_FIELD_BYTES = 32;

const [BAR, NEWLINE, MINUS, POINT, ZERO] = Array.from("|\n-.0", (character) => character.charCodeAt(0));

/** Rows exactly as dbgen prints them. */
export function encodeTbl(batch: Batch, fields: readonly Field[]): Uint8Array {
  const output = new Uint8Array(byteSizeOf(batch) + batch.length * fields.length * MAX_SHORT_FIELD_BYTES);
  const writers = fields.map((field, index) => fieldWriter(field, batch.columns[index], output));
  let at = 0;
  for (let row = 0; row < batch.length; row++) {
    for (const write of writers) {
      at = write(row, at);
      output[at++] = BAR;
    }
    output[at++] = NEWLINE;
  }
  return output.slice(0, at);
}

function fieldWriter({ name, type }: Field, column: Column, output: Uint8Array): FieldWriter {
  if (column.encoding === "bytes") return (row, at) => writeText(column, row, output, at);
  if (column.encoding === "dictionary") return (row, at) => writeText(column.dictionary, column.codes[row], output, at);
  assert(column.encoding === "number", "generated columns are flat and narrow");
  const { values } = column;
  // The one decimal that dbgen prints without a fraction.
  if (name === "l_quantity") return (row, at) => writeDigits(values[row] / 100, output, at);
  if (type.kind === "DECIMAL") return (row, at) => writeCents(values[row], output, at);
  if (type.kind === "DATE") return (row, at) => writeDate(values[row], output, at);
  return (row, at) => writeDigits(values[row], output, at);
}

function writeText({ offsets, bytes }: BytesColumn, row: number, output: Uint8Array, at: number): number {
  for (let from = offsets[row], end = offsets[row + 1]; from < end; from++) output[at++] = bytes[from];
  return at;
}

function writeDigits(value: number, output: Uint8Array, at: number): number {
  let end = at + 1;
  for (let limit = 10; limit <= value; limit *= 10) end++;
  for (let place = end - 1, rest = value; place >= at; place--) {
    const tens = Math.floor(rest / 10);
    output[place] = ZERO + rest - 10 * tens;
    rest = tens;
  }
  return end;
}

function writeCents(cents: number, output: Uint8Array, at: number): number {
  if (cents < 0) output[at++] = MINUS;
  const point = writeDigits(Math.floor(Math.abs(cents) / 100), output, at);
  // Adding 100 keeps the fraction's leading zero, and the point then replaces the 1.
  const end = writeDigits(100 + (Math.abs(cents) % 100), output, point);
  output[point] = POINT;
  return end;
}

const datesByDay = new Map<number, string>();

function writeDate(day: number, output: Uint8Array, at: number): number {
  let text = datesByDay.get(day);
  if (text === undefined) datesByDay.set(day, (text = new Date(day * 86_400_000).toISOString().slice(0, 10)));
  for (let index = 0; index < text.length; index++) output[at++] = text.charCodeAt(index);
  return at;
}
