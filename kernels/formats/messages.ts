import { CR, LF } from "../../src/connectors/formats/text/characters";
import { byteAt } from "./bytes";

const BYTE_ORDER_MARK_START = 0xef;

/** Copies each message that is not null as a line. Gives up if one has a line break inside or may start with a mark. */
export function joinMessages(bytes: usize, starts: usize, ends: usize, count: i32, lines: usize, offsets: usize): bool {
  let at = lines;
  store<u32>(offsets, 0);
  for (let index = 0; index < count; index++) {
    const start = load<i32>(starts + 4 * index);
    if (start >= 0) {
      const message = bytes + start;
      let length = load<i32>(ends + 4 * index) - start;
      if (length > 0 && byteAt(message + length - 1) == LF) length--;
      if (length > 0 && byteAt(message) == BYTE_ORDER_MARK_START) return false;
      if (!copyLine(at, message, length)) return false;
      store<u8>(at + length, LF);
      at += length + 1;
    }
    store<u32>(offsets + 4 * index, at - lines, 4);
  }
  return true;
}

function copyLine(target: usize, source: usize, length: i32): bool {
  for (let done = 0; done < length; done += 16) {
    const bytes = v128.load(source + done);
    v128.store(target + done, bytes);
    const breaks = i8x16.bitmask(v128.or(i8x16.eq(bytes, i8x16.splat(<i8>LF)), i8x16.eq(bytes, i8x16.splat(<i8>CR))));
    if (breaks != 0) return done + ctz(breaks) >= length;
  }
  return true;
}
