import { GOLDEN_RATIO, mix } from "../../data/hash.js";
import type { Encoded } from "./bytes.js";

/** 32 bits for all of a row's bytes. It is never stored. kernels/copies/encode.ts gives the same. */
export function foldEncoded({ view, start, end }: Encoded): number {
  const fold = end - start < 16 ? foldShort(view, start, end) : foldLong(view, start, end);
  return fold ^ (fold >>> 15);
}

function foldShort(view: DataView, at: number, end: number): number {
  let fold = end - at;
  for (; at + 4 <= end; at += 4) {
    fold = mix(fold, view.getInt32(at, true));
    fold ^= fold >>> 15;
  }
  for (; at < end; at++) fold = mix(fold, view.getUint8(at));
  return fold;
}

/** In four lanes, none of which waits for another. The last step may overlap the one before. */
function foldLong(view: DataView, start: number, end: number): number {
  let a = end - start;
  let b = a;
  let c = a;
  let d = a;
  for (let next = start; next < end; next += 16) {
    const at = Math.min(next, end - 16);
    a = stir(a, view.getInt32(at, true));
    b = stir(b, view.getInt32(at + 4, true));
    c = stir(c, view.getInt32(at + 8, true));
    d = stir(d, view.getInt32(at + 12, true));
  }
  return mix(mix(mix(mix(0, a), b), c), d);
}

function stir(lane: number, word: number): number {
  const product = Math.imul(lane ^ word, GOLDEN_RATIO);
  return product ^ (product >>> 15);
}
