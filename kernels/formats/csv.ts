/** Finds the fields of well-formed CSV records that take one line each and have no escape character. */
import { ABSENT, ENCODED, PLAIN } from "../../src/connectors/formats/kernels/constants";
import { CR, HASH, LF, SPACE, TAB } from "../../src/connectors/formats/text/characters";
import { byteAt, equalBytes } from "./bytes";
import { CELL_BYTES, setCell, stopAt } from "./spans";

/** Each field's column, or -1, follows, and then the null literal. */
@unmanaged
class Plan {
  delimiter: i32;
  quote: i32;
  escape: i32;
  comments: i32;
  skipEmpty: i32;
  nullLength: i32;
  fields: i32;
}

let delimiters = i8x16.splat(0);
let quotes = i8x16.splat(0);
let escapes = i8x16.splat(0);

/** A bit for each of the 64 bytes from `block` on that has a meaning in the dialect. */
let marks: u64 = 0;
let block: usize = 0;

export function scanCsv(plan: Plan, text: usize, from: u32, to: u32, cells: usize, width: i32, room: i32): i32 {
  delimiters = splatOrLineFeed(plan.delimiter);
  quotes = splatOrLineFeed(plan.quote);
  escapes = splatOrLineFeed(plan.escape);
  let at = text + from;
  markBlock(at);
  let rows = 0;
  for (; rows < room && at < text + to; rows++) {
    const next = readRecord(plan, text, at, cells + rows * width * CELL_BYTES);
    if (next == 0) break;
    at = next;
  }
  stopAt(at - text);
  return rows;
}

/** Returns where the next record starts, or 0 for a record that is left to the plain decoder. */
function readRecord(plan: Plan, text: usize, at: usize, row: usize): usize {
  if (plan.comments && mayBeIgnored(byteAt(at))) return 0;
  if (plan.skipEmpty && mayBeEmpty(plan, at)) return 0;
  const delimiter = plan.delimiter;
  const columns = changetype<usize>(plan) + offsetof<Plan>();
  const nullLiteral = columns + 4 * plan.fields;
  for (let next = columns; ; at++) {
    let kind = PLAIN;
    let start = at;
    let end = (at = nextMark(at));
    if (byteAt(at) == plan.quote && at == start) {
      for (end = nextMark(at + 1); ; end = nextMark(end + 1)) {
        if (byteAt(end) == delimiter) continue;
        if (byteAt(end) != plan.quote) return 0;
        if (byteAt(++end) != plan.quote) break;
        kind = ENCODED;
      }
      at = end;
      if (kind == PLAIN) {
        start++;
        end--;
      }
    }
    const column = load<i32>(next);
    if (column >= 0) {
      if (<i32>(end - start) == plan.nullLength && equalBytes(start, nullLiteral, end - start)) kind = ABSENT;
      setCell(row, column, kind, start - text, end - text);
    }
    if ((next += 4) == nullLiteral) break;
    if (byteAt(at) != delimiter) return 0;
  }
  // One delimiter may follow the last field.
  if (byteAt(at) == delimiter) at++;
  if (byteAt(at) == LF) return at + 1;
  return byteAt(at) != CR ? 0 : byteAt(at + 1) == LF ? at + 2 : at + 1;
}

function mayBeEmpty(plan: Plan, at: usize): bool {
  let byte = byteAt(at);
  while (byte == plan.delimiter || byte == plan.quote || byte == SPACE) byte = byteAt(++at);
  return byte == LF || byte == CR;
}

function mayBeIgnored(first: i32): bool {
  return first == HASH || first == SPACE || first == TAB || first == LF || first == CR;
}

/** The text ends with a line break, so there always is one. */
function nextMark(from: usize): usize {
  const ahead = from - block < 64 ? marks >> (from - block) : 0;
  if (ahead != 0) return from + <usize>ctz(ahead);
  for (markBlock(from); marks == 0;) markBlock(block + 64);
  return block + <usize>ctz(marks);
}

function markBlock(at: usize): void {
  block = at;
  marks = marksIn(at) | (marksIn(at + 16) << 16) | (marksIn(at + 32) << 32) | (marksIn(at + 48) << 48);
}

function marksIn(at: usize): u64 {
  const bytes = v128.load(at);
  const breaks = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>LF)), i8x16.eq(bytes, i8x16.splat(<i8>CR)));
  const quoting = v128.or(i8x16.eq(bytes, quotes), i8x16.eq(bytes, escapes));
  return <u32>i8x16.bitmask(v128.or(v128.or(breaks, quoting), i8x16.eq(bytes, delimiters)));
}

/** A character that is not configured marks nothing new. */
function splatOrLineFeed(character: i32): v128 {
  return i8x16.splat(<i8>(character < 0 ? LF : character));
}
