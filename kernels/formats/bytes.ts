export function byteAt(at: usize): i32 {
  return load<u8>(at);
}

export function isDigit(byte: i32): bool {
  return <u32>(byte - 0x30) <= 9;
}

/** Copies whole vectors, which is far quicker than `memory.copy` for a short value. */
export function copyShort(target: usize, source: usize, length: usize): void {
  v128.store(target, v128.load(source));
  v128.store(target, v128.load(source, 16), 16);
  for (let done: usize = 32; done < length; done += 16) v128.store(target + done, v128.load(source + done));
}

/** Reads no further than the vector that holds the first difference. */
export function equalBytes(left: usize, right: usize, length: usize): bool {
  for (; length > 16; length -= 16, left += 16, right += 16) if (equalPrefix(left, right) < 16) return false;
  return equalPrefix(left, right) >= length;
}

function equalPrefix(left: usize, right: usize): usize {
  return ctz(~i8x16.bitmask(i8x16.eq(v128.load(left), v128.load(right))));
}

export function clearBit(bitmap: usize, index: i32): void {
  const at = bitmap + (index >> 3);
  store<u8>(at, byteAt(at) & ~(1 << (index & 7)));
}

export function areAllSet(bitmap: usize, byteLength: usize): bool {
  for (let done: usize = 0; done < byteLength; done += 16) {
    const full: usize = ctz(~i8x16.bitmask(i8x16.eq(v128.load(bitmap + done), i8x16.splat(-1))));
    if (full < 16) return done + full >= byteLength;
  }
  return true;
}
