import { SqlError } from "../../common/errors.js";
import { excerpt } from "../characters.js";
import { namedClass, shorthandClass, VERTICAL_SPACE } from "./java-classes.js";
import { quoteCharacter } from "./like.js";

export interface JavaRegex {
  /** Has the `g` flag. */
  readonly regex: RegExp;
  /** Where each of Java's groups is in a match, since the translation adds groups of its own. */
  readonly groups: readonly number[];
}

/** Gives `null` for a pattern that Java would reject too. */
export function compileJavaRegex(pattern: string): JavaRegex | null {
  try {
    const translator = new Translator(pattern);
    return { regex: new RegExp(translator.translate(), "gv"), groups: translator.groups };
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

const MAX_DEPTH = 200;
const ANY = "[\\s\\S]";
const OUTSIDE_CRLF = "(?!(?<=\\r)\\n)";
const CONTROLS = new Map(Object.entries({ t: "\t", n: "\n", r: "\r", f: "\f", a: "\x07", e: "\x1b" }));
const WORD = "[\\p{L}\\p{Nd}_]";
const BOUNDARY = `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`;

/** Stands for a group's number in the translation, which is only known at the end. No pattern yields a NUL. */
const groupMark = (id: number): string => `\0${id}\0`;

/** JavaScript has no inline flags, so they are applied here, to each character and anchor in their scope. */
class Translator {
  readonly groups = [0];
  private readonly names = new Map<string, number>();
  private readonly source: string;
  private offset = 0;
  private flags = "";
  private depth = 0;
  private javaGroups = 0;
  private atomicGroups = 0;

  constructor(private readonly pattern: string) {
    this.source = pattern.replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (all, quoted?: string) =>
      quoted === undefined ? all : quoted.replace(/./gsu, (character) => `\\x${quoteCodePoint(character)}`),
    );
  }

  translate(): string {
    const marked = this.alternatives();
    if (this.offset < this.source.length) throw new SyntaxError("unbalanced parenthesis");
    // Java's groups have positive ids and ours negative ones. They open in the order of their marks.
    const numbers = new Map([...marked.matchAll(/\(\0(-?\d+)\0/g)].map(([, id], index) => [Number(id), index + 1]));
    for (let id = 1; id <= this.javaGroups; id++) this.groups.push(numbers.get(id)!);
    return marked.replace(/([(\\])\0(-?\d+)\0/g, (_all, before: string, id: string) => {
      const number = numbers.get(Number(id));
      return before === "(" ? "(" : number === undefined ? "(?!)" : `(?:\\${number})`;
    });
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.offset;
    const match = token.exec(this.source);
    if (match) this.offset = token.lastIndex;
    return match;
  }

  private expect(token: RegExp): RegExpExecArray {
    const match = this.take(token);
    if (!match) throw new SyntaxError("unexpected character");
    return match;
  }

  private unsupported(feature: string): never {
    throw new SqlError(`The regular expression ${excerpt(this.pattern)} uses ${feature}, which is not supported.`);
  }

  private nested(parse: () => string): string {
    if (++this.depth > MAX_DEPTH) this.unsupported(`more than ${MAX_DEPTH} levels of nesting`);
    const result = parse();
    this.depth--;
    return result;
  }

  private skipComments(): void {
    if (this.flags.includes("x")) this.take(/(?:[\t-\r ]|#[^\n\r]*)*/y);
  }

  private alternatives(): string {
    let result = "";
    for (this.skipComments(); !this.take(/(?=\))|$/y); this.skipComments()) {
      result += this.take(/\|/y) ? "|" : this.quantified(this.atom());
    }
    return result;
  }

  private quantified(atom: string): string {
    this.skipComments();
    const match = this.take(/([*+?]|\{\d+(?:,\d*)?\})([?+]?)/y);
    if (!match) return atom;
    if (atom === "") throw new SyntaxError("nothing to repeat");
    const repeated = `(?:${atom})${match[1]}`;
    return match[2] === "+" ? this.atomic(repeated) : repeated + match[2];
  }

  /** A lookahead never gives back what it matched. */
  private atomic(inner: string): string {
    const mark = groupMark(-++this.atomicGroups);
    return `(?:(?=(${mark}${inner}))\\${mark})`;
  }

  private atom(): string {
    const [character] = this.expect(/[^*+?{]/uy);
    const breaks = this.flags.includes("d") ? "[\\n]" : "[\\n\\r\\x85\\u2028\\u2029]";
    const isMultiline = this.flags.includes("m");
    switch (character) {
      case "(":
        return this.group();
      case "[":
        return this.characterClass();
      case ".":
        return this.flags.includes("s") ? ANY : `[^${breaks}]`;
      case "^":
        return isMultiline ? `(?<=^|${breaks})${OUTSIDE_CRLF}(?!$)` : "^";
      case "$":
        return isMultiline ? `(?=$|${breaks})${OUTSIDE_CRLF}` : finalLineEnd(breaks);
      case "\\":
        return this.anchorOrReference(breaks) ?? this.predefinedClass() ?? this.literal(this.escapedCharacter());
      default:
        return this.literal(character);
    }
  }

  private group(): string {
    const outerFlags = this.flags;
    const switches = this.take(/\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])/y);
    if (switches)
      this.flags = [...new Set(outerFlags + switches[1])].filter((on) => !switches[2]?.includes(on)).join("");
    if (switches?.[3] === ")") return "";
    const opening = switches ? "?:" : (this.take(/\?(?:<?[=!]|>)/y)?.[0] ?? this.capture());
    const inner = this.nested(() => this.alternatives());
    this.flags = outerFlags;
    this.expect(/\)/y);
    return opening === "?>" ? this.atomic(inner) : `(${opening}${inner})`;
  }

  private capture(): string {
    const name = this.take(/\?<([A-Za-z][A-Za-z0-9]*)>/y)?.[1];
    this.javaGroups++;
    if (name !== undefined) this.names.set(name, this.javaGroups);
    return groupMark(this.javaGroups);
  }

  private anchorOrReference(breaks: string): string | undefined {
    const match = this.take(/[AzZbBRGX1-9]|k<(\w+)>/y);
    if (!match) return undefined;
    const [letter, name] = match;
    if (letter === "G" || letter === "X") this.unsupported(`\\${letter}`);
    const anchors: Record<string, string | undefined> = {
      A: "^",
      z: "$",
      Z: finalLineEnd(breaks),
      b: BOUNDARY,
      B: `(?!${BOUNDARY})`,
      R: `(?:\\r\\n|${VERTICAL_SPACE})`,
    };
    if (anchors[letter]) return anchors[letter];
    if (this.flags.includes("i")) this.unsupported("a back reference that ignores case");
    let id = name === undefined ? Number(letter) : this.names.get(name);
    if (id === undefined) throw new SyntaxError("unknown group");
    while (name === undefined && id * 10 + parseInt(this.source[this.offset]) <= this.javaGroups) {
      id = id * 10 + Number(this.source[this.offset++]);
    }
    return `\\${groupMark(id)}`;
  }

  private predefinedClass(): string | undefined {
    const shorthand = this.take(/[dwshv]/iy);
    if (shorthand) return shorthandClass(shorthand[0], this.flags.includes("U"));
    const match = this.take(/(p)(?:\{([\w=]+)\}|(\w))/iy);
    if (!match) return undefined;
    const members =
      namedClass(match[2] ?? match[3], this.flags.includes("i")) ?? this.unsupported(`the class \\${match[0]}`);
    return match[1] === "p" ? members : `[^${members}]`;
  }

  private escapedCharacter(): string {
    const pair = this.take(/u(d[89ab]..)\\u(d[c-f]..)/iy);
    if (pair) return String.fromCharCode(parseInt(pair[1], 16), parseInt(pair[2], 16));
    const hex = this.take(/x\{0*([\da-fA-F]{1,5}|10[\da-fA-F]{4})\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})/y);
    if (hex) return String.fromCodePoint(parseInt(hex[1] ?? hex[2] ?? hex[3], 16));
    const octal = this.take(/0([0-3][0-7]{2}|[0-7]{1,2})/y);
    if (octal) return String.fromCharCode(parseInt(octal[1], 8));
    if (this.take(/c/y)) return String.fromCharCode(this.expect(/./y)[0].charCodeAt(0) ^ 64);
    if (this.take(/N/y)) this.unsupported("\\N");
    const [character] = this.expect(/[tnrfae]|[^A-Za-z0-9]/uy);
    return CONTROLS.get(character) ?? character;
  }

  private literal(character: string): string {
    const code = character.codePointAt(0)!;
    const others = this.otherCases(code, code);
    return others ? `[${quoteCharacter(character)}${others}]` : quoteCharacter(character);
  }

  /** The further members that a range gains where case is ignored. */
  private otherCases(first: number, last: number): string {
    if (!this.flags.includes("i")) return "";
    const limit = Math.min(last, /u/i.test(this.flags) ? LAST_CASED_CHARACTER : 0x7f);
    let members = "";
    for (let code = first; code <= limit; code++) {
      const character = String.fromCodePoint(code);
      for (const other of [character.toLowerCase(), character.toUpperCase()]) {
        if (other !== character && other.length === character.length) members += quoteCharacter(other);
      }
    }
    return members;
  }

  private characterClass(): string {
    return this.nested(() => {
      const negation = this.take(/\^/y) ? "^" : "";
      const operands = [this.classMember()];
      for (this.skipComments(); !this.take(/\]/y); this.skipComments()) {
        if (this.take(/&&/y)) operands.push("");
        else operands[operands.length - 1] += this.classMember();
      }
      return `[${negation}${operands.flatMap((members) => (members ? [`[${members}]`] : [])).join("&&")}]`;
    });
  }

  private classMember(): string {
    if (this.take(/\[/y)) return this.characterClass();
    if (this.take(/\\(?=[dwshvp])/iy)) return this.predefinedClass() ?? this.escapedCharacter();
    const first = this.classCharacter();
    const last = this.take(/-(?![[\]])/y) ? this.classCharacter() : first;
    return `${quoteCharacter(first)}-${quoteCharacter(last)}${this.otherCases(first.codePointAt(0)!, last.codePointAt(0)!)}`;
  }

  private classCharacter(): string {
    return this.take(/\\/y) ? this.escapedCharacter() : this.expect(/./suy)[0];
  }
}

const LAST_CASED_CHARACTER = 0x1e943;

function quoteCodePoint(character: string): string {
  return `{${character.codePointAt(0)!.toString(16)}}`;
}

/** The end of the text, or just before a line break that ends it. */
function finalLineEnd(breaks: string): string {
  return `(?=(?:\\r\\n|${breaks})?$)${OUTSIDE_CRLF}`;
}
