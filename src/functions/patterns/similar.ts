import { DataError } from "../../common/errors.js";
import { excerpt } from "../characters.js";
import { checkEscape, quoteCharacter } from "./like.js";

const NAMED_CLASSES = new Map([
  ["ALPHA", "A-Za-z"],
  ["UPPER", "A-Z"],
  ["LOWER", "a-z"],
  ["DIGIT", "0-9"],
  ["ALNUM", "A-Za-z0-9"],
  ["SPACE", " "],
  ["WHITESPACE", "\\t-\\r "],
]);

const SPECIALS = "[]()|^-+*_%?{}";

/** The regular expressions of the SQL standard, which match the whole text and use LIKE's wildcards. Flink adds `.`. */
export function compileSimilar(pattern: string, escape?: string): (text: string) => boolean {
  checkEscape(escape);
  const invalid = (): DataError => new DataError(`${excerpt(pattern)} is not a valid SIMILAR TO pattern.`);
  const tokens = pattern.match(/\[:[A-Za-z]+:\]|\{\d+(?:,\d*)?\}|./gsu) ?? [];
  let source = "";
  let inClass = false;
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index];
    if (token === escape) {
      const escaped = tokens[++index];
      if (escaped === undefined || !(SPECIALS.includes(escaped[0]) || escaped === escape)) throw invalid();
      source += [...escaped].map(quoteCharacter).join("");
    } else if (token.startsWith("[:")) {
      const members = NAMED_CLASSES.get(token.slice(2, -2).toUpperCase());
      if (members === undefined) throw invalid();
      source += inClass ? members : `[${members}]`;
    } else {
      source += inClass ? insideClass(token) : outsideClass(token);
      inClass = inClass ? token !== "]" : token === "[";
    }
  }
  try {
    // Alone, the pattern cannot borrow the parentheses that are put around it.
    const regex = new RegExp(`^(?:${new RegExp(source, "su").source})$`, "su");
    return (text) => regex.test(text);
  } catch {
    throw invalid();
  }
}

function insideClass(token: string): string {
  return "]^-".includes(token) ? token : [...token].map(quoteCharacter).join("");
}

function outsideClass(token: string): string {
  if (token === "%") return "(?:.*)";
  if (token === "_" || token === ".") return ".";
  if (token === "(") return "(?:";
  return "[)|+*?{".includes(token[0]) ? token : quoteCharacter(token);
}
