import { scramble } from "./hash.js";

/** State is stored by key group, and a change of parallelism moves whole groups. `hash` is that of `hashRows`. */
export function keyGroupOf(hash: number, groups: number): number {
  return scramble(hash) % groups;
}

export function ownerOf(keyGroup: number, groups: number, parallelism: number): number {
  return Math.floor((keyGroup * parallelism) / groups);
}
