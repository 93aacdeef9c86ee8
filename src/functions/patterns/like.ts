import { DataError } from "../../common/errors.js";
import { codePointCount, excerpt } from "../characters.js";

/** A character as a regular expression with the `u` or `v` flag must spell it to mean itself. */
export function quoteCharacter(character: string): string {
  return /^[A-Za-z0-9]$/.test(character) ? character : `\\u{${character.codePointAt(0)!.toString(16)}}`;
}

export function checkEscape(escape: string | undefined): void {
  if (escape !== undefined && codePointCount(escape) !== 1) {
    throw new DataError(`The ESCAPE must be one character, but is ${excerpt(escape)}.`);
  }
}

/** What stands between two `%`: characters, with `null` for each `_`. */
type Segment = (string | null)[];

function segmentsOf(pattern: string, escape: string | undefined): Segment[] {
  checkEscape(escape);
  const segments: Segment[] = [[]];
  const characters = [...pattern];
  for (let index = 0; index < characters.length; index++) {
    const character = characters[index];
    if (character === escape) {
      const escaped = characters[++index];
      if (escaped !== "%" && escaped !== "_" && escaped !== escape) {
        throw new DataError(`In the LIKE pattern ${excerpt(pattern)}, '${escape}' must precede '%', '_' or itself.`);
      }
      segments.at(-1)!.push(escaped);
    } else if (escape === undefined && character === "\\" && characters[index + 1] === "_") {
      // Flink has no default escape, except for this pair.
      segments.at(-1)!.push(characters[++index]);
    } else if (character === "%") {
      segments.push([]);
    } else {
      segments.at(-1)!.push(character === "_" ? null : character);
    }
  }
  return segments;
}

/** Finds a segment at or after `from`. Gives the offset where it ends, or -1. */
type Finder = (text: string, from: number) => number;

function finderOf(segment: Segment, atStart: boolean, atEnd: boolean): Finder {
  if (segment.includes(null)) {
    const source = segment.map((character) => (character === null ? "." : quoteCharacter(character))).join("");
    const regex = new RegExp(atEnd ? `${source}$` : source, atStart ? "suy" : "sug");
    return (text, from) => {
      regex.lastIndex = from;
      return regex.test(text) ? regex.lastIndex : -1;
    };
  }
  const plain = segment.join("");
  if (atStart) return (text) => ((atEnd ? text === plain : text.startsWith(plain)) ? plain.length : -1);
  if (atEnd) return (text, from) => (text.length - plain.length >= from && text.endsWith(plain) ? text.length : -1);
  return (text, from) => {
    const start = text.indexOf(plain, from);
    return start < 0 ? -1 : start + plain.length;
  };
}

/** The earliest match of each segment leaves the most room for the rest, so nothing is ever tried again. */
export function compileLike(pattern: string, escape?: string): (text: string) => boolean {
  const finders = segmentsOf(pattern, escape).map((segment, index, all) =>
    finderOf(segment, index === 0, index === all.length - 1),
  );
  return (text) => {
    let offset = 0;
    for (let index = 0; index < finders.length && offset >= 0; index++) offset = finders[index](text, offset);
    return offset >= 0;
  };
}
