// Short runs of bytes, a word at a time. A loop over bytes is slower, and so is making a subarray to copy from.

/** Beyond this length, making views for a native copy pays. */
const LONG_COPY = 400;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The two ranges must not overlap. */
export function copyBytes(source: DataView, start: number, length: number, target: DataView, at: number): void {
  if (length < 4) {
    for (let done = 0; done < length; done++) target.setUint8(at + done, source.getUint8(start + done));
  } else if (length < 32) copyWords(source, start, length, target, at);
  else if (length <= LONG_COPY) copyDoubles(source, start, length, target, at);
  else copyLong(source, start, length, target, at);
}

function copyWords(source: DataView, start: number, length: number, target: DataView, at: number): void {
  // The last word may overlap the one before.
  const last = length - 4;
  for (let done = 0; done < last; done += 4) target.setInt32(at + done, source.getInt32(start + done, true), true);
  target.setInt32(at + last, source.getInt32(start + last, true), true);
}

/** A double is the widest thing that can be moved at once. It keeps its bits unless it is a NaN. */
function copyDoubles(source: DataView, start: number, length: number, target: DataView, at: number): void {
  for (let done = 0; done < length; done = (done + 32) | 0) {
    const step = Math.min(done, length - 32);
    const from = (start + step) | 0;
    const to = (at + step) | 0;
    const a = source.getFloat64(from, true);
    const b = source.getFloat64((from + 8) | 0, true);
    const c = source.getFloat64((from + 16) | 0, true);
    const d = source.getFloat64((from + 24) | 0, true);
    if (a !== a || b !== b || c !== c || d !== d) return copyWords(source, start, length, target, at);
    target.setFloat64(to, a, true);
    target.setFloat64((to + 8) | 0, b, true);
    target.setFloat64((to + 16) | 0, c, true);
    target.setFloat64((to + 24) | 0, d, true);
  }
}

function copyLong(source: DataView, start: number, length: number, target: DataView, at: number): void {
  const from = new Uint8Array(source.buffer, source.byteOffset + start, length);
  new Uint8Array(target.buffer, target.byteOffset + at, length).set(from);
}

export function sameBytes(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  let done = 0;
  for (; done + 4 <= length; done += 4) {
    if (a.getInt32(aStart + done, true) !== b.getInt32(bStart + done, true)) return false;
  }
  for (; done < length; done++) if (a.getUint8(aStart + done) !== b.getUint8(bStart + done)) return false;
  return true;
}
