import { keepWarm } from "../../../common/keep-warm.js";
import { equalBytes } from "../../../data/compare.js";
import { BOOLEAN } from "../../../data/types.js";
import { encodeUtf8 } from "../../../data/utf8.js";
import { constantOf } from "../../literal.js";
import { spanArguments, strictResult } from "../operand.js";
import type { FastPath } from "./fast-path.js";
import { TextScreen } from "./text-screen.js";

/** LIKE with a constant pattern whose only wildcard is `%`, matched on the UTF-8 bytes. */
export const likeOnBytes: FastPath = (call, [subject], { writer }) => {
  const pattern = call.args.length === 2 ? constantOf(call.args[1]) : undefined;
  if (subject.span === undefined || typeof pattern !== "string" || !/^[^_\\]*$/.test(pattern)) return undefined;
  if (!pattern.includes("%")) return undefined;
  const pieces = pattern.split("%").map(encodeUtf8);
  const matches = `${writer.bind(new WildcardMatcher(pieces), "matcher")}.matches(${spanArguments(subject.span)})`;
  const needles = pieces.slice(1, -1).filter((piece) => piece.length > 0);
  if (subject.stored === undefined || needles.length === 0) return strictResult(writer, BOOLEAN, [subject], matches);
  const screen = new TextScreen(needles);
  const marks = writer.hoist(`${writer.bind(screen, "screen")}.marksOf(${subject.stored.column})`, "marks");
  const mayMatch = `${marks}[${subject.stored.row}] === ${screen.allMarks}`;
  return strictResult(writer, BOOLEAN, [subject], `(${mayMatch} && ${matches})`);
};

class WildcardMatcher {
  private readonly prefix: Uint8Array;
  private readonly suffix: Uint8Array;
  private readonly middles: readonly Needle[];

  /** Takes what stands around and between the wildcards. */
  constructor(pieces: readonly Uint8Array[]) {
    this.prefix = pieces[0];
    this.suffix = pieces[pieces.length - 1];
    this.middles = pieces.slice(1, -1).flatMap((piece) => (piece.length > 0 ? [new Needle(piece)] : []));
  }

  matches(bytes: Uint8Array, start: number, end: number): boolean {
    const { prefix, suffix, middles } = this;
    let from = start + prefix.length;
    const to = end - suffix.length;
    if (from > to) return false;
    if (from > start && !equalBytes(bytes, start, from, prefix, 0, prefix.length)) return false;
    if (to < end && !equalBytes(bytes, to, end, suffix, 0, suffix.length)) return false;
    for (let index = 0; index < middles.length && from >= 0; index++) from = middles[index].endIn(bytes, from, to);
    return from >= 0;
  }
}

/** Horspool's search, which skips ahead by how far the byte under the needle's end is from being in it. */
class Needle {
  private readonly skips: Int32Array;

  constructor(private readonly needle: Uint8Array) {
    this.skips = new Int32Array(256).fill(needle.length);
    for (let index = 0; index < needle.length - 1; index++) this.skips[needle[index]] = needle.length - 1 - index;
  }

  /** The position after the first occurrence, or -1. */
  endIn(bytes: Uint8Array, start: number, end: number): number {
    const { needle, skips } = this;
    const last = needle.length - 1;
    const lastByte = needle[last];
    for (let at = start + last; at < end;) {
      const byte = bytes[at];
      if (byte === lastByte) {
        let matched = 1;
        while (matched <= last && bytes[at - matched] === needle[last - matched]) matched++;
        if (matched > last) return at + 1;
      }
      at += skips[byte];
    }
    return -1;
  }
}

keepWarm(new WildcardMatcher(["", "a", ""].map(encodeUtf8)));
