/** Hashes for sketches and dictionaries. They never leave a process, and say nothing of where a key is routed. */

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return mix(hash);
}

export function hashNumber(value: number): number {
  if ((value | 0) === value) return mix(value + 0x5bd1e995);
  double[0] = value;
  return mix(halves[0] ^ mix(halves[1]));
}

/** MurmurHash3's finaliser. */
function mix(input: number): number {
  let hash = Math.imul(input ^ (input >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}
