import { CLOSE_BRACKET, CR, LF, OPEN_BRACE, OPEN_BRACKET } from "../text/characters.js";
import { skipComma, skipSpace, unexpected } from "./json-syntax.js";

/** Reads the object at `start` and returns its end. */
export type ObjectReader = (bytes: Buffer, start: number) => number;

/** Reads a line that is blank or holds an object or an array of objects, and returns where the next starts. */
export function readLine(bytes: Buffer, start: number, readObject: ObjectReader): number {
  let at = skipSpace(bytes, start);
  if (bytes[at] === OPEN_BRACKET) at = readArray(bytes, at, readObject);
  else if (bytes[at] !== LF && bytes[at] !== CR) at = readChecked(bytes, at, readObject);
  at = skipSpace(bytes, at);
  if (bytes[at] !== LF && bytes[at] !== CR) throw unexpected(bytes, at, "the end of the line");
  return at + 1;
}

function readArray(bytes: Buffer, start: number, readObject: ObjectReader): number {
  let at = skipSpace(bytes, start + 1);
  if (bytes[at] === CLOSE_BRACKET) return at + 1;
  for (;;) {
    at = skipSpace(bytes, readChecked(bytes, at, readObject));
    if (bytes[at] === CLOSE_BRACKET) return at + 1;
    at = skipComma(bytes, at, CLOSE_BRACKET);
  }
}

function readChecked(bytes: Buffer, at: number, readObject: ObjectReader): number {
  if (bytes[at] !== OPEN_BRACE) throw unexpected(bytes, at, "an object");
  return readObject(bytes, at);
}
