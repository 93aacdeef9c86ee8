import { readdirSync } from "node:fs";
import type { Target } from "../../client/target.js";
import { loadConnector } from "../../connectors/registry.js";
import { TABLE_OPTIONS } from "../../connectors/table-options.js";
import { readRows } from "../../data/read.js";
import { quoteName } from "../../data/types.js";
import { SESSION_OPTIONS } from "../../options/session-options.js";
import { RESERVED } from "../../sql/parser/keywords.js";
import { FORMAT_NAMES } from "../flags.js";
import { COMMAND_NAMES } from "./commands.js";
import { type Piece, piecesOf } from "./highlight.js";
import { KEYWORDS, STATEMENT_STARTS, TYPE_NAMES } from "./keywords.js";

/** Each choice replaces the text from `start` to the cursor. */
export interface Completion {
  readonly start: number;
  readonly choices: readonly string[];
}

const BEFORE_TABLE = /^(FROM|JOIN|INTO|OVERWRITE|TABLE|VIEW|DESCRIBE)$/i;

/** Before a statement names any table, the columns of this many are offered. */
const MAX_TABLES = 30;

/** How long the keyboard may be kept waiting for a slow file or cluster. */
const PATIENCE_MS = 5000;

/** Suggests what may stand at the cursor. It learns names by SQL, and so works with any target. */
export class Completer {
  constructor(private readonly target: Target) {}

  async complete(text: string, cursor: number): Promise<Completion> {
    const before = text.slice(0, cursor);
    if (before.startsWith(".")) return completeCommand(before);
    const last = piecesOf(before).at(-1);
    const isOpenQuote = last?.kind === "string" && last.text.split("'").length % 2 === 0;
    const typed =
      last !== undefined && (isOpenQuote || last.kind === "word" || last.kind === "quoted") ? last.text : "";
    const start = cursor - typed.length;
    if (last?.kind === "comment") return { start, choices: [] };
    const pieces = piecesOf(text).filter((piece) => piece.kind !== "comment" && piece.text.trim() !== "");
    const earlier = pieces.filter((piece) => piece.start < start).map((piece) => piece.text);
    if (isOpenQuote) {
      const closing = text[cursor] === "'" ? "" : "'";
      const choices = await quotedChoices(typed.slice(1), earlier, text);
      return { start: start + 1, choices: choices.map((each) => (each.endsWith("/") ? each : each + closing)) };
    }
    const others = pieces.filter((piece) => piece.start !== start || typed === "");
    return { start, choices: await this.wordChoices(typed, earlier, others) };
  }

  /** Names come first: keywords and functions are many, and are offered only if no name fits. */
  private async wordChoices(typed: string, earlier: readonly string[], pieces: readonly Piece[]): Promise<string[]> {
    const inCase = (word: string): string => (/[a-z]/.test(typed) ? word.toLowerCase() : word.toUpperCase());
    const named = (names: readonly string[]): string[] => startingWith(typed.replace(/^[`"]/, ""), names).map(asName);
    const previous = earlier.at(-1) ?? ";";
    if (previous === ";") return startingWith(typed, STATEMENT_STARTS.map(inCase));
    const mentioned = tablesIn(pieces);
    if (previous === ".") {
      const table = mentioned.get(earlier.at(-2)?.toLowerCase() ?? "");
      return named(await this.columnsOf(table === undefined ? [...mentioned.values()] : [table]));
    }
    const tables = await this.ask("SHOW TABLES");
    const sources = mentioned.size > 0 ? [...mentioned.values()] : tables.slice(0, MAX_TABLES).map(quoteName);
    const names = named(BEFORE_TABLE.test(previous) ? tables : await this.columnsOf(sources));
    const keywords = startingWith(typed, [...KEYWORDS, ...TYPE_NAMES].map(inCase));
    // After a whole name or value, as in `SELECT a fr`, a keyword is the likelier.
    const followsValue = /[\p{L}\p{N}_'`)*]$/u.test(previous) && !KEYWORDS.has(previous.toUpperCase());
    if (followsValue && keywords.length > 0) return keywords;
    if (names.length > 0) return names;
    const functions = (await this.ask("SHOW FUNCTIONS")).filter((name) => /^\w+$/.test(name));
    const calls = functions.map(inCase).flatMap((name) => (keywords.includes(name) ? [] : [`${name}(`]));
    return [...keywords, ...startingWith(typed, calls), ...named(tables)].sort();
  }

  private async columnsOf(tables: readonly string[]): Promise<string[]> {
    const columns: string[] = [];
    for (const table of new Set(tables)) columns.push(...(await this.ask(`DESCRIBE ${table}`)));
    return columns;
  }

  /** The first column of the answer. A statement that is half typed may well name a table that does not exist. */
  private async ask(text: string): Promise<string[]> {
    const names: string[] = [];
    try {
      const [statement] = await this.target.prepare({ text });
      const result = (await statement.execute({ signal: AbortSignal.timeout(PATIENCE_MS) }))!;
      const types = result.columns.map(({ type }) => type);
      for await (const batch of result.batches) names.push(...readRows(batch, types).map(([name]) => name as string));
      result.release();
      return names;
    } catch {
      return [];
    }
  }
}

/** The tables and files that the statement names, as it writes them, by their names and aliases in lower case. */
function tablesIn(pieces: readonly Piece[]): Map<string, string> {
  const isName = (piece: Piece | undefined): piece is Piece =>
    piece?.kind === "quoted" || (piece?.kind === "word" && !RESERVED.has(piece.text.toUpperCase()));
  const tables = new Map<string, string>();
  let isInFrom = false;
  pieces.forEach(({ text }, at) => {
    if (/^(FROM|SELECT|WHERE|BY|HAVING)$/i.test(text)) isInFrom = /^FROM$/i.test(text);
    const first = pieces.at(at + 1);
    if (!(BEFORE_TABLE.test(text) || (isInFrom && text === ",")) || !(first?.kind === "string" || isName(first)))
      return;
    let end = at + 2;
    while (pieces.at(end)?.text === "." && isName(pieces.at(end + 1))) end += 2;
    const path = pieces.slice(at + 1, end).map((piece) => piece.text);
    const alias = pieces.at(pieces.at(end)?.text.toUpperCase() === "AS" ? end + 1 : end);
    for (const name of [path[path.length - 1], ...(isName(alias) ? [alias.text] : [])]) {
      tables.set(name.toLowerCase(), path.join(""));
    }
  });
  return tables;
}

async function quotedChoices(typed: string, earlier: readonly string[], text: string): Promise<string[]> {
  const context = earlier.slice(-2).join(" ");
  if (/\b(FROM|JOIN|DESCRIBE)$|^'path' =$/i.test(context)) return pathsStartingWith(typed);
  const isSet = /\b(RE)?SET$/i.test(context);
  if (!isSet && !(/[(,]$/.test(context) && /\b(WITH|OPTIONS)\s*\(/i.test(text))) return [];
  const options = isSet ? SESSION_OPTIONS : [...TABLE_OPTIONS, ...(await connectorOptions(text))];
  return startingWith(
    typed,
    options.map(({ key }) => key),
  );
}

/** Some connectors can tell their options only once the table has a format, so one is assumed until then. */
async function connectorOptions(text: string): Promise<typeof TABLE_OPTIONS> {
  const given = Array.from(text.matchAll(/'([\w.-]+)'\s*=\s*'([^']*)'/g), ([, key, value]) => [key, value] as const);
  const options = { connector: "filesystem", format: "csv", ...Object.fromEntries(given) };
  try {
    const connector = await loadConnector(options.connector);
    return (await connector.options?.({ name: "", columns: [], partitionKeys: [], options })) ?? [];
  } catch {
    return [];
  }
}

function completeCommand(before: string): Completion {
  const [, command, typed = null] = /^(\S*)(?:\s+([^]*))?/.exec(before)!;
  if (typed === null) return { start: 0, choices: startingWith(command, COMMAND_NAMES) };
  const words = command === ".mode" ? FORMAT_NAMES : command === ".timer" ? ["on", "off"] : [];
  const choices = command === ".read" ? pathsStartingWith(typed) : startingWith(typed, words);
  return { start: before.length - typed.length, choices };
}

function pathsStartingWith(typed: string): string[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  try {
    return readdirSync(folder || ".", { withFileTypes: true })
      .filter(({ name }) => !name.startsWith(".") || typed[folder.length] === ".")
      .map((entry) => folder + entry.name + (entry.isDirectory() ? "/" : ""))
      .filter((path) => path.startsWith(typed));
  } catch {
    return [];
  }
}

function startingWith(typed: string, words: readonly string[]): string[] {
  return [...new Set(words)].filter((word) => word.toLowerCase().startsWith(typed.toLowerCase())).sort();
}

function asName(name: string): string {
  return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) && !RESERVED.has(name.toUpperCase()) ? name : quoteName(name);
}
