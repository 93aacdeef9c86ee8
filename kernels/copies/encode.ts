/** Writes the rows of a batch as `ByteWriter` would, and folds them as `foldEncoded` would. */
import { BYTES, DOUBLE_TAG, DOUBLES, INT32_TAG, INTEGERS } from "../../src/runtime/state/stored-form";
import { NAN_HIGH_WORD, NULL_TAG, ZERO_TAG } from "../../src/runtime/state/stored-form";
import { byteAt, copyShort } from "../formats/bytes";

@unmanaged
class Source {
  form: i32;
  keepsSign: i32;
  /** 0 if no value is NULL. */
  validity: usize;
  /** Numbers, or dictionary codes. */
  values: usize;
  offsets: usize;
  bytes: usize;
}

/** The most that a number, or the length before a text, takes. */
const MAX_HEAD = 9;

/** Stores where each row ends in `target`. Returns false if they need more than `room`. */
export function encodeRows(sources: usize, width: i32, rows: i32, ends: usize, target: usize, room: u32): bool {
  const limit = target + room - MAX_HEAD * width;
  const sourcesEnd = sources + width * offsetof<Source>();
  let at = target;
  store<u32>(ends, 0);
  for (let row = 0; row < rows; row++) {
    if (at > limit) return false;
    for (let address = sources; address < sourcesEnd; address += offsetof<Source>()) {
      const source = changetype<Source>(address);
      const form = source.form;
      if (source.validity != 0 && (byteAt(source.validity + (row >> 3)) & (1 << (row & 7))) == 0) {
        store<u8>(at++, NULL_TAG);
      } else if (form == INTEGERS) at = writeInteger(at, load<i32>(source.values + 4 * row));
      else if (form == DOUBLES) at = writeDouble(at, load<f64>(source.values + 8 * row), source.keepsSign != 0);
      else {
        const entry = source.offsets + 4 * (form == BYTES ? row : load<i32>(source.values + 4 * row));
        const length = load<u32>(entry, 4) - load<u32>(entry);
        if (at + length > limit) return false;
        at = writeCount(at, length + 1);
        copyShort(at, source.bytes + load<u32>(entry), length);
        at += length;
      }
    }
    store<u32>(ends + 4 * row, at - target, 4);
  }
  return true;
}

function writeInteger(at: usize, value: i32): usize {
  const isSmall = <u32>value < <u32>(256 - ZERO_TAG);
  store<u8>(at, select(ZERO_TAG + value, INT32_TAG, isSmall));
  store<i32>(at, value, 1);
  return at + select(1, 5, isSmall);
}

function writeDouble(at: usize, value: f64, keepsSign: bool): usize {
  if (value == 0 && !keepsSign) return writeInteger(at, 0);
  const bits = reinterpret<u64>(value);
  if (abs(value) <= 2147483648 && reinterpret<u64>(<f64>(<i32>value)) == bits) return writeInteger(at, <i32>value);
  store<u8>(at, DOUBLE_TAG);
  store<u64>(at, isNaN(value) ? (<u64>NAN_HIGH_WORD) << 32 : bits, 1);
  return at + 9;
}

function writeCount(at: usize, count: u32): usize {
  for (; count >= 0x80; count >>= 7) store<u8>(at++, count | 0x80);
  store<u8>(at, count);
  return at + 1;
}

const GOLDEN_RATIO: u32 = 0x9e3779b1;

export function foldRows(bytes: usize, ends: usize, rows: i32, folds: usize): void {
  for (let row = 0; row < rows; row++) {
    const start = bytes + load<u32>(ends + 4 * row);
    const end = bytes + load<u32>(ends + 4 * row, 4);
    const fold = end - start < 16 ? foldShort(start, end) : foldLong(start, end);
    store<u32>(folds + 4 * row, fold ^ (fold >> 15));
  }
}

function mix(hash: u32, word: u32): u32 {
  return (rotl(hash, 5) ^ word) * GOLDEN_RATIO;
}

function foldShort(at: usize, end: usize): u32 {
  let fold = <u32>(end - at);
  for (; at + 4 <= end; at += 4) {
    fold = mix(fold, load<u32>(at));
    fold ^= fold >> 15;
  }
  for (; at < end; at++) fold = mix(fold, byteAt(at));
  return fold;
}

function foldLong(at: usize, end: usize): u32 {
  let lanes = i32x4.splat(<i32>(end - at));
  for (; at < end; at += 16) {
    lanes = i32x4.mul(v128.xor(lanes, v128.load(min(at, end - 16))), i32x4.splat(GOLDEN_RATIO));
    lanes = v128.xor(lanes, i32x4.shr_u(lanes, 15));
  }
  const half = mix(mix(0, i32x4.extract_lane(lanes, 0)), i32x4.extract_lane(lanes, 1));
  return mix(mix(half, i32x4.extract_lane(lanes, 2)), i32x4.extract_lane(lanes, 3));
}
