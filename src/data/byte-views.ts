// Short runs of bytes, a word at a time. A loop over bytes is slower, and so is making a subarray to copy from.

/** Beyond this length, making views for a native copy pays. */
const LONG_COPY = 768;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** The two ranges must not overlap. */
export function copyBytes(source: DataView, start: number, length: number, target: DataView, at: number): void {
  if (length < 4) {
    for (let done = 0; done < length; done++) target.setUint8(at + done, source.getUint8(start + done));
  } else if (length <= LONG_COPY) {
    // The last word may overlap the one before.
    const last = length - 4;
    for (let done = 0; done < last; done += 4) target.setInt32(at + done, source.getInt32(start + done, true), true);
    target.setInt32(at + last, source.getInt32(start + last, true), true);
  } else copyLong(source, start, length, target, at);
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
