/**
 * Most lines differ from the one before only in their values. A template holds the text between the values of a line that
 * was read in full, so that the next needs one comparison before each value, and no look at keys or separators.
 */
import { ABSENT, ENCODED, PLAIN } from "../../src/connectors/formats/kernels/constants";
import {
  CLOSE_BRACE,
  COMMA,
  LF,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  ZERO,
} from "../../src/connectors/formats/text/characters";
import { byteAt, equalBytes } from "./bytes";
import { NULL, skipDigits, skipPlainText, skipValue } from "./json-syntax";
import { Cell, CELL_BYTES } from "./spans";

/** The text before a value or, for the last step, after all values. It lies in the line that was learned. */
@unmanaged
class Step {
  gap: usize;
  length: u32;
  /** Where the value's cell lies in its row, or -1. */
  cell: i32;
}

const MAX_STEPS = 256;
const STEPS = memory.data(<i32>offsetof<Step>() * MAX_STEPS, 16);
const LAST_STEP = STEPS + offsetof<Step>() * (MAX_STEPS - 1);

/** The step that is learned next, and then the last one. It is 0 if the line cannot be a template. */
let last: usize = 0;

export function beginTemplate(line: usize): void {
  last = STEPS;
  changetype<Step>(last).gap = line;
}

export function learnValue(column: i32, start: usize, end: usize): void {
  if (last == 0 || last == LAST_STEP) return dropTemplate();
  const step = changetype<Step>(last);
  step.length = <u32>(start - step.gap);
  step.cell = column < 0 ? -1 : column * CELL_BYTES;
  last += offsetof<Step>();
  changetype<Step>(last).gap = end;
}

export function dropTemplate(): void {
  last = 0;
}

/** Returns whether there is a template. A line that ends with a bare CR is none, since an LF may follow the next. */
export function endTemplate(nextLine: usize): bool {
  if (last == 0 || byteAt(nextLine - 1) != LF) return false;
  changetype<Step>(last).length = <u32>(nextLine - changetype<Step>(last).gap);
  return true;
}

/** Returns where the next line starts, or 0 if this one does not fit. Its cells are then spoiled. */
export function readByTemplate(text: usize, at: usize, row: usize): usize {
  const lastStep = last;
  for (let address = STEPS; address < lastStep; address += offsetof<Step>()) {
    const step = changetype<Step>(address);
    if (!equalBytes(at, step.gap, step.length)) return 0;
    at += step.length;
    const first = byteAt(at);
    let kind = PLAIN;
    let start = at;
    let end: usize;
    if (first == QUOTE && byteAt((end = skipPlainText(at + 1))) == QUOTE) {
      start++;
      at = end + 1;
    } else if (<u32>(first - ZERO - 1) < 9 && endsNumber(byteAt((end = skipDigits(at))))) at = end;
    else {
      kind = kindOf(at);
      if ((at = end = skipValue(at, 1)) == 0) return 0;
    }
    if (step.cell < 0) continue;
    const cell = changetype<Cell>(row + step.cell);
    cell.kind = kind;
    cell.start = <u32>(start - text);
    cell.end = <u32>(end - text);
  }
  const tail = changetype<Step>(lastStep);
  return equalBytes(at, tail.gap, tail.length) ? at + tail.length : 0;
}

function endsNumber(byte: i32): bool {
  return byte == COMMA || byte == CLOSE_BRACE;
}

/** For any value but a plain string. */
export function kindOf(value: usize): i32 {
  const first = byteAt(value);
  if (first == QUOTE || first == OPEN_BRACE || first == OPEN_BRACKET) return ENCODED;
  return load<u32>(value) == NULL ? ABSENT : PLAIN;
}
