import { type Position, SqlError } from "../../common/errors.js";
import { claimHeapFor } from "../limits.js";

export interface Token {
  readonly kind: "word" | "quoted" | "string" | "unicode" | "binary" | "number" | "symbol" | "end";
  /** Without quotes, and with doubled quotes undone. */
  readonly text: string;
  /** What the grammar matches: a word in upper case, or a symbol. Empty for other tokens. */
  readonly key: string;
  readonly position: Position;
  /** Whether a line break lies between this token and the one before. */
  readonly startsLine: boolean;
  readonly start: number;
  readonly end: number;
}

/** The text ends inside a string, a quoted name or a comment, so more input could still make it right. */
export class UnfinishedError extends SqlError {}

const SPACE = /\s+|--[^\r\n]*/y;
const WORD = /[\p{L}_$][\p{L}\p{M}\p{N}_$]*/uy;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const STRING_PREFIX = /(?:x|u&|n|_utf8|_utf16|_latin1)?(?=')/iy;
const SYMBOL = /<>|<=|>=|!=|=>|\|\||::|[^]/uy;

/** Reads tokens on demand, so that a fault late in a script does not stop the statements before it. */
export class Lexer {
  private offset: number;
  private line = 1;
  private column = 1;
  private inHint = false;

  /** With `pinned`, every token claims that position. Stored SQL thus blames the place that uses it. */
  constructor(
    private readonly source: string,
    private readonly pinned?: Position,
  ) {
    this.offset = source.startsWith("\uFEFF") ? 1 : 0;
  }

  next(): Token {
    const previousLine = this.line;
    this.skipSpaceAndComments();
    const [start, position, startsLine] = [this.offset, this.position(), this.line > previousLine];
    const [kind, text, end] = this.scan();
    this.advanceTo(end);
    if (kind === "number" && this.match(WORD) !== undefined) {
      throw new SqlError(`'${text}${this.match(WORD)}' is neither a number nor a name.`, position);
    }
    const key = kind === "word" ? text.toUpperCase() : kind === "symbol" ? text : "";
    return { kind, text, key, position, startsLine, start, end };
  }

  private scan(): [kind: Token["kind"], text: string, end: number] {
    const { source, offset } = this;
    if (offset >= source.length) return ["end", "", offset];
    if (source[offset] === "`" || source[offset] === '"') return ["quoted", ...this.scanQuoted(offset, "quoted name")];
    const prefix = this.match(STRING_PREFIX)?.toLowerCase();
    if (prefix !== undefined) {
      const kind = prefix === "x" ? "binary" : prefix === "u&" ? "unicode" : "string";
      return [kind, ...this.scanQuoted(offset + prefix.length, "string")];
    }
    const word = this.match(WORD);
    if (word !== undefined) return ["word", word, offset + word.length];
    const number = this.match(NUMBER);
    if (number !== undefined) return ["number", number, offset + number.length];
    const hintMark = this.inHint ? "*/" : "/*+";
    const isHintMark = source.startsWith(hintMark, offset);
    if (isHintMark) this.inHint = !this.inHint;
    const symbol = isHintMark ? hintMark : (this.match(SYMBOL) as string);
    return ["symbol", symbol, offset + symbol.length];
  }

  private scanQuoted(start: number, what: string): [text: string, end: number] {
    const quote = this.source[start];
    let end = this.source.indexOf(quote, start + 1);
    let doubled = 0;
    for (; end >= 0 && this.source[end + 1] === quote; doubled++) end = this.source.indexOf(quote, end + 2);
    claimHeapFor("token", doubled);
    if (end < 0) throw new UnfinishedError(`This ${what} has no closing ${quote}.`, this.position());
    return [this.source.slice(start + 1, end).replaceAll(quote + quote, quote), end + 1];
  }

  private skipSpaceAndComments(): void {
    for (;;) {
      const space = this.match(SPACE);
      if (space !== undefined) {
        this.advanceTo(this.offset + space.length);
        continue;
      }
      if (!this.source.startsWith("/*", this.offset)) return;
      const end = this.source.indexOf("*/", this.offset + 2);
      if (end < 0) throw new UnfinishedError("This comment has no closing */.", this.position());
      if (this.source[this.offset + 2] === "+") return;
      this.advanceTo(end + 2);
    }
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    return pattern.exec(this.source)?.[0];
  }

  /** Columns count code points. */
  private advanceTo(end: number): void {
    for (; this.offset < end; this.offset++) {
      const character = this.source[this.offset];
      if (character === "\n" || (character === "\r" && this.source[this.offset + 1] !== "\n")) {
        this.line++;
        this.column = 1;
      } else if (character < "\udc00" || character > "\udfff") this.column++;
    }
  }

  private position(): Position {
    return this.pinned ?? { line: this.line, column: this.column };
  }
}
