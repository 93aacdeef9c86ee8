import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Lexer } from "../../src/sql/parser/lexer.js";
import { parseSqlFile } from "../support/sql-file.js";
import { mutateText, type Random } from "./mutate.js";

const TESTS = join(import.meta.dirname, "..");

export const EXTREMES = [
  ...["0", "-1", "2147483648", "9223372036854775808", "1e999", "0.5", "9".repeat(40), "NULL", "''", "x''", "*", "?"],
  ...["()", "ARRAY[]", "ROW(1, 2)", "(SELECT 1, 2)", "COUNT(*)", "INTERVAL '0' DAY", "INTERVAL '-1' MONTH", "``"],
  ...["__proto__", "constructor", "'constructor'", "/*+", "*/", "'", "`", "U&'\\", "\0", "😀", "--", ";", ".", "::"],
];

/** The statements of each SQL file among the tests. */
export function scripts(): string[][] {
  return (readdirSync(TESTS, { recursive: true }) as string[])
    .filter((path) => path.endsWith(".test.sql"))
    .sort()
    .map((path) => parseSqlFile(readFileSync(join(TESTS, path), "utf8")).map(({ sql }) => sql));
}

/** The source of each token, or nothing for a statement that is malformed on purpose. */
export function tokensOf(sql: string): string[] {
  const [lexer, tokens] = [new Lexer(sql), [] as string[]];
  try {
    for (let token = lexer.next(); token.kind !== "end"; token = lexer.next())
      tokens.push(sql.slice(token.start, token.end));
    return tokens;
  } catch {
    return [];
  }
}

const classOf = (token: string) =>
  /^[A-Z_]+$/.test(token) ? "keyword" : /^[\d']/.test(token) ? "value" : /^\w/.test(token);

/** Most changes keep the grammar, so that the binder sees its share. `donor` is another statement's tokens. */
export function mutateSql(sql: string, donor: readonly string[], random: Random): string {
  const tokens = tokensOf(sql);
  if (tokens.length === 0 || donor.length === 0 || random.below(10) === 0) return mutateText(sql, random, EXTREMES);
  for (let changes = 1 + random.below(1 + random.below(3)); changes > 0 && tokens.length > 0; changes--) {
    const at = random.below(tokens.length);
    const alike = (source: readonly string[]) =>
      random.pick([tokens[at], ...source.filter((token) => classOf(token) === classOf(tokens[at]))]);
    const stretch = (source: readonly string[], from = random.below(source.length)) =>
      source.slice(from, from + 1 + random.below(8));
    const operands = tokens.flatMap((token, index) => (/^[a-z\d']/.test(token) ? [index] : []));
    random.pick([
      () => (tokens[at] = alike(tokens)),
      () => (tokens[at] = alike(donor)),
      () => (tokens[random.pick([at, ...operands])] = random.pick(EXTREMES)),
      () => (tokens[random.pick([at, ...operands])] = bracketed(random.pick([tokens, donor]), random)),
      () => (tokens[at] = mutateText(tokens[at], random, EXTREMES)),
      () => tokens.splice(at, 1 + random.below(3)),
      () => tokens.splice(at, random.below(2), ...stretch(random.pick([tokens, donor]))),
    ])();
  }
  return tokens.join(" ");
}

/** A whole call or subquery, if there is one. */
function bracketed(tokens: readonly string[], random: Random): string {
  const start = random.pick(tokens.flatMap((token, index) => (token === "(" ? [index] : []))) ?? 0;
  let [end, depth] = [start, 0];
  do depth += Number(tokens[end] === "(") - Number(tokens[end++] === ")");
  while (depth > 0 && end < tokens.length);
  return tokens.slice(tokens[start + 1] === "SELECT" ? start : Math.max(0, start - 1), end).join(" ");
}
