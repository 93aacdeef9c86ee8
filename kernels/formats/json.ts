/** Finds the wanted values in lines that each hold one well-formed object. */
import { ABSENT, KEY_LISTS, PLAIN, SPLIT } from "../../src/connectors/formats/kernels/constants";
import { CLOSE_BRACE, COLON, COMMA, CR, LF, OPEN_BRACE } from "../../src/connectors/formats/text/characters";
import { QUOTE, ZERO } from "../../src/connectors/formats/text/characters";
import { byteAt, equalBytes, isDigit } from "./bytes";
import { MAX_DEPTH, skipDigits, skipPlainText, skipSeparator, skipSpace, skipValue } from "./json-syntax";
import { beginTemplate, dropTemplate, endTemplate, kindOf, learnValue, readByTemplate } from "./json-template";
import { Cell, CELL_BYTES, setCell, stopAt } from "./spans";

/** The known keys of an object. The first key of each of `KEY_LISTS` lists follows. Links count from the plan's start. */
@unmanaged
class Shape {
  /** The key that came first last time. */
  expected: u32;
  refusesOtherKeys: i32;
}

/** Its spelling follows, with the quotes. */
@unmanaged
class Key {
  /** The key that came after this one last time. */
  expected: u32;
  nextInList: u32;
  /** -1 if its value is not wanted. */
  column: i32;
  /** For a ROW, the keys inside it. */
  shape: u32;
  length: u32;
}

/** Each line earns one, so where lines are seldom alike, few are tried against a template. */
const MAX_CREDIT = 64;
const COST_OF_MISS = 8;

let plan: usize = 0;
let text: usize = 0;

export function scanJson(root: usize, start: usize, from: u32, to: u32, cells: usize, width: i32, room: i32): i32 {
  plan = root;
  text = start;
  let at = text + from;
  let rows = 0;
  let hasTemplate = false;
  let credit = MAX_CREDIT;
  for (; rows < room && at < start + to; rows++) {
    const row = cells + rows * width * CELL_BYTES;
    let next: usize = 0;
    if (hasTemplate && credit > 0) {
      clearRow(row, width);
      if ((next = readByTemplate(start, at, row)) == 0) credit -= COST_OF_MISS;
    }
    if (next == 0) {
      clearRow(row, width);
      beginTemplate(at);
      if ((next = readLine(at, row)) == 0) break;
      hasTemplate = endTemplate(next);
    }
    credit += <i32>(credit < MAX_CREDIT);
    at = next;
  }
  stopAt(at - text);
  return rows;
}

function clearRow(row: usize, width: i32): void {
  for (const end = row + width * CELL_BYTES; row < end; row += CELL_BYTES) changetype<Cell>(row).kind = ABSENT;
}

/** Returns where the next line starts, or 0 for a line that is left to the plain decoder. */
function readLine(at: usize, row: usize): usize {
  if (byteAt((at = skipSpace(at))) != OPEN_BRACE || (at = readObject(plan, at, row, 1)) == 0) return 0;
  if (byteAt((at = skipSpace(at))) == LF) return at + 1;
  return byteAt(at) != CR ? 0 : byteAt(at + 1) == LF ? at + 2 : at + 1;
}

function readObject(shape: usize, start: usize, row: usize, depth: i32): usize {
  let at = skipSpace(start + 1);
  if (byteAt(at) == CLOSE_BRACE) return at + 1;
  // Both a shape and a key start with the key that is expected next.
  for (let previous = shape; at != 0; at = skipSeparator(at, COMMA)) {
    let key = changetype<Key>(plan + load<u32>(previous));
    let known = spells(at, key);
    if (known) at += key.length;
    else {
      if (byteAt(at) != QUOTE) break;
      const end = skipPlainText(at + 1) + 1;
      if (byteAt(end - 1) != QUOTE) break;
      const link = findKey(shape, at, end - at);
      if ((known = link != 0)) store<u32>(previous, link);
      else if (changetype<Shape>(shape).refusesOtherKeys) break;
      key = changetype<Key>(plan + link);
      at = end;
    }
    if (known) previous = changetype<usize>(key);
    if ((at = skipSeparator(at, COLON)) == 0) break;
    const column = known ? key.column : -1;
    const value = at;
    if ((at = readValue(column, key, at, row, depth)) == 0) break;
    // The fields of a ROW have cells too, which a template would not fill.
    if (column >= 0 && key.shape != 0) dropTemplate();
    else learnValue(column, value, at);
    if (byteAt(at) != COMMA && byteAt((at = skipSpace(at))) == CLOSE_BRACE) return at + 1;
  }
  return 0;
}

/** The plan starts with a shape, so the link 0 is no key. */
function spells(at: usize, key: Key): bool {
  const address = changetype<usize>(key);
  return address != plan && equalBytes(at, address + offsetof<Key>(), key.length);
}

function findKey(shape: usize, at: usize, length: usize): u32 {
  let link = load<u32>(shape + offsetof<Shape>() + 4 * (length % KEY_LISTS));
  while (link != 0 && !spells(at, changetype<Key>(plan + link))) link = changetype<Key>(plan + link).nextInList;
  return link;
}

/** Plain strings and whole numbers, which most values are, need no call. */
function readValue(column: i32, key: Key, at: usize, row: usize, depth: i32): usize {
  // What a repeated key means is for the plain decoder to say.
  if (column >= 0 && changetype<Cell>(row + column * CELL_BYTES).kind != ABSENT) return 0;
  const first = byteAt(at);
  if (first == QUOTE) {
    const end = skipPlainText(at + 1);
    if (byteAt(end) == QUOTE) return keep(row, column, PLAIN, at + 1, end) + 1;
  } else if (first != ZERO && isDigit(first)) {
    const end = skipDigits(at);
    if (byteAt(end) == COMMA) return keep(row, column, PLAIN, at, end);
  } else if (first == OPEN_BRACE && column >= 0 && key.shape != 0 && depth < MAX_DEPTH) {
    return keep(row, column, SPLIT, at, readObject(plan + key.shape, at, row, depth + 1));
  }
  return keep(row, column, kindOf(at), at, skipValue(at, depth));
}

function keep(row: usize, column: i32, kind: i32, start: usize, end: usize): usize {
  if (column >= 0) setCell(row, column, kind, start - text, end - text);
  return end;
}
