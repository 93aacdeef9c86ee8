import type { Field } from "../../../data/types.js";
import { KEY_LISTS } from "../kernels/constants.js";
import type { Scanner } from "../text/spans.js";

/** A key of an object, and the column of the spans that takes its value, or -1. */
export interface Member extends Field {
  readonly column: number;
  /** Those of a wanted ROW, which have columns of their own. */
  readonly members?: readonly Member[];
}

/** Numbers the wanted columns, leaves some spare, and then numbers the fields of ROWs. `width` counts them all. */
export function membersOf(wanted: readonly Field[], spare: number): { members: Member[]; width: number } {
  let width = wanted.length + spare;
  const memberOf = ({ name, type }: Field, column: number): Member => ({
    name,
    type,
    column,
    members: type.kind === "ROW" ? type.fields.map((field) => memberOf(field, width++)) : undefined,
  });
  const members = wanted.map(memberOf);
  return { members, width };
}

/** Lays the members out as the `Shape` and `Key` of kernels/formats/json.ts. */
export function jsonScanner(root: readonly Member[], refusesOtherKeys: boolean): Scanner {
  const words: number[] = [];

  function addShape(members: readonly Member[]): number {
    const shape = 4 * words.length;
    const lists = words.push(0, Number(refusesOtherKeys));
    words.push(...new Array<number>(KEY_LISTS).fill(0));
    for (const { name, column, members: inner } of members) {
      const innerShape = inner === undefined ? 0 : addShape(inner);
      // The plain decoder takes control characters such as a tab as they are.
      const spelling = Buffer.from(/["\\\n\r]/.test(name) ? JSON.stringify(name) : `"${name}"`);
      const list = lists + (spelling.length % KEY_LISTS);
      const key = 4 * words.length;
      words.push(0, words[list], column, innerShape, spelling.length);
      words[list] = key;
      const padded = Buffer.concat([spelling, Buffer.alloc(3)]);
      for (let at = 0; at < spelling.length; at += 4) words.push(padded.readInt32LE(at));
    }
    return shape;
  }

  addShape(root);
  return { kernel: "scanJson", plan: new Uint8Array(Int32Array.from(words).buffer) };
}
