import { type Position, SqlError } from "../../common/errors.js";
import type { Hint, Node, Property } from "../../sql/ast.js";
import { Lexer, type Token } from "../../sql/parser/lexer.js";
import { isComplete, type ParsedStatement, parseScript } from "../../sql/parser/script.js";

export interface SourceStatement {
  /** Their offsets count from the start of the script. */
  readonly tokens: readonly Token[];
  /** `null` if Weir's parser refuses it. It may well be right for Flink, as CREATE CATALOG is, so Flink decides. */
  readonly parsed: ParsedStatement | null;
}

export function splitScript(script: string): SourceStatement[] {
  const lexer = new Lexer(script);
  const statements: SourceStatement[] = [];
  for (let tokens: Token[] = []; ;) {
    const token = lexer.next();
    const { start } = tokens[0] ?? token;
    const ends = token.kind === "end" || (token.key === ";" && isComplete(script.slice(start, token.end)));
    if (ends && tokens.length > 0) statements.push({ tokens, parsed: tryParsing(script, tokens) });
    if (token.kind === "end") return statements;
    if (ends) tokens = [];
    else tokens.push(token);
  }
}

function tryParsing(script: string, tokens: readonly Token[]): ParsedStatement | null {
  const [{ position, start }, { end }] = [tokens[0], tokens[tokens.length - 1]];
  const margin = "\n".repeat(position.line - 1) + " ".repeat(position.column - 1);
  try {
    return [...parseScript(margin + script.slice(start, end))][0];
  } catch (error) {
    if (error instanceof SqlError) return null;
    throw error;
  }
}

const QUERY_STARTS = ["SELECT", "WITH", "VALUES", "TABLE", "("];
const INSERT_STARTS = ["INSERT", "EXECUTE", "BEGIN", "STATEMENT"];

export function roleOf({ tokens, parsed }: SourceStatement): "query" | "insert" | "other" {
  if (parsed?.statement.kind === "create-table" && parsed.statement.query !== null) return "insert";
  if (QUERY_STARTS.includes(tokens[0].key)) return "query";
  return INSERT_STARTS.includes(tokens[0].key) ? "insert" : "other";
}

/** Every object in a statement's syntax tree. */
export function partsOf({ parsed }: SourceStatement): Node[] {
  const parts: object[] = parsed === null ? [] : [parsed.statement];
  for (const part of parts) {
    for (const child of Object.values(part) as unknown[]) if (typeof child === "object" && child) parts.push(child);
  }
  return parts.filter((part) => "position" in part) as Node[];
}

export function hintsOf(statement: SourceStatement): Hint[] {
  return partsOf(statement).flatMap((part) => ("hints" in part ? (part.hints as Hint[]) : []));
}

/** Those of a WITH clause, and of OPTIONS hints. */
export function tableOptionsOf(statement: SourceStatement): Property[] {
  const declared = partsOf(statement).flatMap((part) => ("options" in part ? (part.options as Property[]) : []));
  return [...declared, ...hintsOf(statement).flatMap(({ name, properties }) => (name === "OPTIONS" ? properties : []))];
}

export function indexOfToken({ tokens }: SourceStatement, { line, column }: Position): number {
  return tokens.findIndex(({ position }) => position.line === line && position.column === column);
}
