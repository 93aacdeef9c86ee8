/** Writes rows as text, as long as no value needs quoting or escaping. */
import { AS_TEXT, AS_VERBATIM } from "../../src/connectors/formats/kernels/constants";
import { SPACE } from "../../src/connectors/formats/text/characters";
import { byteAt, copyShort } from "./bytes";
import { writeNumber } from "./write-scalars";

/** The columns follow. */
@unmanaged
class Table {
  rows: i32;
  columns: i32;
  /** Four bytes that no text may hold, besides control characters. */
  special: u32;
  timeSeparator: i32;
  /** A piece is a length and then that many bytes. */
  lastPiece: usize;
}

@unmanaged
class Column {
  spelling: i32;
  scale: i32;
  pieceBefore: usize;
  pieceAfter: usize;
  pieceForNull: usize;
  /** 0 without NULLs. */
  validity: usize;
  /** Doubles, or the bytes of texts. */
  values: usize;
  offsets: usize;
  /** 0 without a dictionary. */
  codes: usize;
}

/**
 * Writes from `row` on, and returns the first row that it cannot write or whose texts would pass `limit`. `ends` gets
 * where each row ends, counting on from the entry for `row`.
 */
export function writeRows(table: Table, row: i32, ends: usize, target: usize, limit: usize): i32 {
  const origin = target - load<usize>(ends + 4 * row);
  for (let at = target; row < table.rows && at < limit; row++) {
    for (let index = 0; index < table.columns; index++) {
      const column = changetype<usize>(table) + offsetof<Table>() + index * <i32>offsetof<Column>();
      if ((at = writeField(at, limit, table, changetype<Column>(column), row)) == 0) return row;
    }
    at = writePiece(at, table.lastPiece);
    store<usize>(ends + 4 * row, at - origin, 4);
  }
  return row;
}

function writeField(at: usize, limit: usize, table: Table, column: Column, row: i32): usize {
  if (column.validity != 0 && ((byteAt(column.validity + (row >> 3)) >> (row & 7)) & 1) == 0) {
    return writePiece(at, column.pieceForNull);
  }
  at = writePiece(at, column.pieceBefore);
  if (column.spelling == AS_TEXT || column.spelling == AS_VERBATIM) {
    const offsets = column.offsets + 4 * (column.codes == 0 ? row : load<i32>(column.codes + 4 * row));
    const text = column.values + load<usize>(offsets);
    const length = load<usize>(offsets, 4) - load<usize>(offsets);
    if (at + length > limit || (column.spelling == AS_TEXT && needsCare(text, length, table.special))) return 0;
    copyShort(at, text, length);
    at += length;
  } else {
    const value = <i64>load<f64>(column.values + 8 * row);
    if ((at = writeNumber(at, value, column.spelling, column.scale, table.timeSeparator)) == 0) return 0;
  }
  return writePiece(at, column.pieceAfter);
}

function writePiece(at: usize, piece: usize): usize {
  const length = load<usize>(piece);
  copyShort(at, piece + 4, length);
  return at + length;
}

function needsCare(text: usize, length: usize, special: u32): bool {
  const first = i8x16.splat(<i8>special);
  const second = i8x16.splat(<i8>(special >> 8));
  const third = i8x16.splat(<i8>(special >> 16));
  const fourth = i8x16.splat(<i8>(special >> 24));
  for (let done: usize = 0; done < length; done += 16) {
    const bytes = v128.load(text + done);
    let found = v128.or(i8x16.eq(bytes, first), i8x16.eq(bytes, second));
    found = v128.or(found, v128.or(i8x16.eq(bytes, third), i8x16.eq(bytes, fourth)));
    const lanes = i8x16.bitmask(v128.or(found, i8x16.le_u(bytes, i8x16.splat(<i8>(SPACE - 1)))));
    if (lanes != 0) return done + ctz(lanes) < length;
  }
  return false;
}
