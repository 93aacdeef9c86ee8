import { type Position, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { FileTable, Name, Path, Sourced } from "../ast.js";
import { checkLimit } from "../limits.js";
import { CLAUSE_WORDS, RESERVED } from "./keywords.js";
import type { Token } from "./lexer.js";

/** The parser's place among the tokens of one statement. The last token is always an `end`. */
export class Cursor {
  readonly files: FileTable[] = [];
  readonly parameters: Position[] = [];
  private index = 0;
  private depth = 0;
  private readonly closers = new Map<number, number>();
  /** The keywords that were tried at the current token, from which a misspelling is guessed. */
  private tried: string[] = [];
  private lastBareAlias: Token | undefined;

  constructor(
    private readonly source: string,
    private readonly tokens: readonly Token[],
  ) {
    const open: number[] = [];
    tokens.forEach(({ key }, index) => {
      if (key === "(") open.push(index);
      else if (key === ")" && open.length > 0) this.closers.set(open.pop() as number, index);
    });
  }

  get position(): Position {
    return this.peek().position;
  }

  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.index + ahead, this.tokens.length - 1)];
  }

  /** The token after the parenthesis that closes the one at `ahead`. */
  peekPastParentheses(ahead: number): Token {
    return this.peek((this.closers.get(this.index + ahead) ?? Infinity) + 1 - this.index);
  }

  next(): Token {
    const token = this.peek();
    if (token.kind !== "end") this.index++;
    this.tried = [];
    return token;
  }

  /** Whether these keywords or symbols come next, in this order. */
  at(...keys: readonly string[]): boolean {
    this.tried.push(keys[0]);
    return keys.every((key, ahead) => this.peek(ahead).key === key);
  }

  accept(...keys: readonly string[]): boolean {
    if (!this.at(...keys)) return false;
    keys.forEach(() => this.next());
    return true;
  }

  expect(...keys: readonly string[]): void {
    for (const key of keys) if (!this.accept(key)) this.fail(/^\w/.test(key) ? key : `'${key}'`);
  }

  /** Each choice may be several keywords with spaces between them. */
  acceptOneOf<const Choice extends string>(...choices: readonly Choice[]): Choice | undefined {
    return choices.find((choice) => this.accept(...choice.split(" ")));
  }

  expectOneOf<const Choice extends string>(...choices: readonly Choice[]): Choice {
    return this.acceptOneOf(...choices) ?? this.fail(`${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`);
  }

  atName(ahead = 0): boolean {
    const { kind, key } = this.peek(ahead);
    return kind === "quoted" || (kind === "word" && !RESERVED.has(key));
  }

  name(what = "a name"): Name {
    if (this.atName()) return this.anyName();
    const { kind, text } = this.peek();
    return this.fail(what, kind === "word" ? ` To use this word as a name, write \`${text}\`.` : "");
  }

  /** A name where even a reserved word can mean nothing else, as after a dot. */
  anyName(): Name {
    const { kind, text, position } = this.peek();
    if (kind !== "word" && kind !== "quoted") this.fail("a name");
    if (text === "") throw new SqlError("A name cannot be empty.", position);
    this.next();
    return { text, position };
  }

  path(what?: string): Path {
    const path = [this.name(what)];
    while (this.peek(1).key !== "*" && this.accept(".")) path.push(this.anyName());
    return path;
  }

  alias(): Name | null {
    if (this.accept("AS")) return this.name("an alias");
    if (!this.atName() || CLAUSE_WORDS.has(this.peek().key)) return null;
    this.lastBareAlias = this.peek();
    return this.name();
  }

  names(): Name[] {
    return this.parenthesized(() => this.list(() => this.name("a column name")));
  }

  string(what = "a string in single quotes"): string {
    return this.peek().kind === "string" ? this.next().text : this.fail(what);
  }

  list<Item>(item: () => Item): Item[] {
    const items = [item()];
    while (this.accept(",")) items.push(item());
    return items;
  }

  parenthesized<Inner>(inner: () => Inner): Inner {
    this.expect("(");
    const result = inner();
    this.expect(")");
    return result;
  }

  /** Every cycle in the grammar passes through here. */
  nested<Inner>(inner: () => Inner): Inner {
    checkLimit("nesting", this.depth++, this.position);
    const result = inner();
    this.depth--;
    return result;
  }

  sourced<Syntax>(parse: () => Syntax): Sourced<Syntax> {
    const { start } = this.peek();
    const syntax = parse();
    return { syntax, text: this.source.slice(start, this.peek(-1).end) };
  }

  expectEnd(): void {
    if (this.peek().kind !== "end") this.fail("the end of the statement");
  }

  fail(expected: string, advice = ""): never {
    const token = this.peek();
    // A misspelt keyword is often taken for an alias, and the fault only shows one token later.
    const before =
      this.lastBareAlias !== undefined && this.lastBareAlias === this.peek(-1)
        ? misspelling(this.lastBareAlias, this.tried)
        : "";
    const hint = advice || misspelling(token, this.tried) || before;
    throw new SqlError(`Syntax error: expected ${expected} but found ${describe(token)}.${hint}`, token.position);
  }

  unsupported(feature: string, position: Position = this.position): never {
    throw new SqlError(`${feature} is not supported.`, position);
  }
}

function misspelling({ kind, key }: Token, tried: readonly string[]): string {
  if (kind !== "word" || key.length < 4 || RESERVED.has(key) || tried.includes(key)) return "";
  return didYouMean(
    key,
    tried.filter((keyword) => keyword.length > 3 && keyword[0] === key[0]),
  );
}

/** The text of a string is left out, since it may be a secret. */
function describe({ kind, text }: Token): string {
  if (kind === "end") return "the end of the statement";
  if (kind === "string" || kind === "unicode" || kind === "binary") return "a string";
  return `'${text.length > 40 ? `${text.slice(0, 40)}...` : text}'`;
}
