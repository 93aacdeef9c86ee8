import { createHash } from "node:crypto";
import type { Literal } from "../../expr/expr.js";
import { valueOf } from "../../expr/literal.js";
import { Lexer } from "../../sql/parser/lexer.js";
import type { ParsedStatement } from "../../sql/parser/script.js";
import { portableText } from "../portable-text.js";
import { maskSecrets } from "../../sql/catalog/secrets.js";

export interface ScriptStatement {
  readonly parsed: ParsedStatement;
  readonly parameters: readonly Literal[];
}

/**
 * What each statement is known by in later runs, so this must never change: its tokens, its parameters, and how many
 * equal statements come before it. Layout, comments and secrets play no part.
 */
export function statementIds(statements: readonly ScriptStatement[]): string[] {
  const counts = new Map<string, number>();
  return statements.map(({ parsed, parameters }) => {
    const values = parameters.map((each) => (valueOf(each) === null ? null : portableText(valueOf(each), each.type)));
    const content = JSON.stringify([tokensOf(maskSecrets(parsed.text, () => "")), values]);
    const hash = createHash("sha256").update(content).digest("hex").slice(0, 32);
    counts.set(hash, (counts.get(hash) ?? 0) + 1);
    return `${hash}-${counts.get(hash)}`;
  });
}

function tokensOf(text: string): string[] {
  const lexer = new Lexer(text);
  const tokens: string[] = [];
  for (let token = lexer.next(); token.kind !== "end"; token = lexer.next()) {
    tokens.push(text.slice(token.start, token.end));
  }
  return tokens;
}
