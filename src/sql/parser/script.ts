import { type Position, SqlError } from "../../common/errors.js";
import { forgetHeapClaims } from "../../data/heap.js";
import type { Field, SqlType } from "../../data/types.js";
import type { Expression, FileTable, Query, Statement } from "../ast.js";
import { maskMistypedSecrets } from "../catalog/mistyped-secrets.js";
import { maskSecrets } from "../catalog/secrets.js";
import { checkLimit, claimHeapFor } from "../limits.js";
import { sourceLine } from "../render-error.js";
import { Cursor } from "./cursor.js";
import { parseExpression } from "./expression.js";
import { Lexer, type Token, UnfinishedError } from "./lexer.js";
import { parseQuery } from "./query.js";
import { parseStatement } from "./statement.js";
import { parseType } from "./type.js";

export interface ParsedStatement {
  readonly statement: Statement;
  /** Without its semicolon and the comments around it. */
  readonly text: string;
  /** Where each `?` is, in order. */
  readonly parameters: readonly Position[];
  /** Every `FROM 'path'`. */
  readonly files: readonly FileTable[];
}

/** Parses each statement only when it is asked for. Positions count from the start of the script. */
export function* parseScript(script: string): Generator<ParsedStatement, void> {
  checkLimit("scriptLength", script.length, { line: 1, column: 1 });
  forgetHeapClaims();
  claimHeapFor("character", script.length);
  try {
    yield* parseStatements(script);
  } catch (error) {
    if (!(error instanceof SqlError) || error.position === undefined || !isInSecret(script, error.position))
      throw error;
    throw new SqlError(MISTYPED_SECRET, error.position);
  }
}

const MISTYPED_SECRET =
  "Syntax error in or after an option that holds a secret, which is not shown. " +
  "Write 'key' = 'value', double each quote inside the value, and put commas between options.";

/** The usual message would quote what stands there. */
function isInSecret(script: string, { line, column }: Position): boolean {
  const [written, masked] = [script, maskSecrets(maskMistypedSecrets(script))].map((text) => sourceLine(text, line));
  return written !== masked && [...(masked ?? "").slice(0, 2 * column)][column - 1] === "*";
}

function* parseStatements(script: string): Generator<ParsedStatement, void> {
  const lexer = new Lexer(script);
  for (let more = true, tokenCount = 0; more;) {
    const [tokens, terminated] = readStatement(lexer);
    more = terminated;
    checkLimit("scriptTokens", (tokenCount += tokens.length), tokens[0].position);
    if (tokens.length === 1) continue;
    const cursor = new Cursor(script, tokens);
    const { syntax: statement, text } = cursor.sourced(() => parseStatement(cursor));
    cursor.expectEnd();
    yield { statement, text, parameters: cursor.parameters, files: cursor.files };
  }
}

/** Whether a prompt should run this input rather than ask for more: it leaves no statement or comment open. */
export function isComplete(input: string): boolean {
  const lexer = new Lexer(input);
  let complete = true;
  let tokens: Token[] = [];
  for (;;) {
    try {
      const token = lexer.next();
      if (token.kind === "end") return complete;
      complete = token.key === ";" && !isInsideSet(tokens);
      if (complete) tokens = [];
      else tokens.push(token);
    } catch (error) {
      if (!(error instanceof SqlError)) throw error;
      if (error instanceof UnfinishedError) return false;
      complete = false;
    }
  }
}

/** Parses the body of a view. Every node gets the position of the view's use, since its own script is gone. */
export function parseStoredQuery(text: string, usedAt: Position): Query {
  return parseQuery(storedCursor(text, usedAt));
}

/** The same for a computed column. */
export function parseStoredExpression(text: string, usedAt: Position): Expression {
  return parseExpression(storedCursor(text, usedAt));
}

/** Parses a type that a program has declared. */
export function parseTypeText(text: string): SqlType {
  return parseWhole(text, parseType);
}

/** The same for names with types, such as `a INT, b STRING`. */
export function parseFieldsText(text: string): Field[] {
  const parseField = (cursor: Cursor): Field => ({ name: cursor.name("a column name").text, type: parseType(cursor) });
  return parseWhole(text, (cursor) => cursor.list(() => parseField(cursor)));
}

function parseWhole<Syntax>(text: string, parse: (cursor: Cursor) => Syntax): Syntax {
  const cursor = storedCursor(text, { line: 1, column: 1 });
  const syntax = parse(cursor);
  cursor.expectEnd();
  return syntax;
}

function storedCursor(text: string, usedAt: Position): Cursor {
  return new Cursor(text, readStatement(new Lexer(text, usedAt))[0]);
}

const OPENS_SET = /^(EXPLAIN (CHANGELOG_MODE )?(PLAN FOR )?)?(EXECUTE |BEGIN )?STATEMENT SET/;

/** The semicolons of a STATEMENT SET do not end it, until the one after its END. */
function isInsideSet(tokens: readonly Token[]): boolean {
  const keysOf = (some: readonly Token[]): string => some.map(({ key }) => key).join(" ");
  return OPENS_SET.test(keysOf(tokens.slice(0, 7))) && !/^(;|BEGIN) END$/.test(keysOf(tokens.slice(-2)));
}

function readStatement(lexer: Lexer): [tokens: Token[], terminated: boolean] {
  const tokens: Token[] = [];
  for (;;) {
    const token = lexer.next();
    if (token.kind === "end" || (token.key === ";" && !isInsideSet(tokens))) {
      tokens.push({ ...token, kind: "end", key: "" });
      // For the syntax tree.
      claimHeapFor("token", tokens.length);
      return [tokens, token.key === ";"];
    }
    checkLimit("statementTokens", tokens.push(token), token.position);
    claimHeapFor("token", 1);
  }
}
