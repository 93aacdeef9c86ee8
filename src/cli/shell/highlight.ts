import type { Color } from "../colors.js";
import { KEYWORDS, TYPE_NAMES } from "./keywords.js";

export interface Piece {
  readonly kind: "comment" | "string" | "quoted" | "number" | "word" | "other";
  readonly text: string;
  readonly start: number;
}

const KINDS = ["comment", "string", "quoted", "number", "word", "other"] as const;

/** Unlike the parser's lexer, this keeps comments and takes text that is half typed. A hint's inside is SQL. */
const PIECE =
  /(--.*|\/\*(?!\+)[^]*?(?:\*\/|$))|('(?:[^']|'')*'?)|(`[^`]*`?|"[^"]*"?)|(\d+\.?\d*(?:e[+-]?\d+)?)|([\p{L}_$][\p{L}\p{M}\p{N}_$]*)|(\s+|[^])/giu;

export function piecesOf(sql: string): Piece[] {
  return Array.from(sql.matchAll(PIECE), (match) => ({
    kind: KINDS.find((_, at) => match.at(at + 1) !== undefined)!,
    text: match[0],
    start: match.index,
  }));
}

/** The colour of each of the text's UTF-16 units. */
export function colorsOf(input: string): (Color | undefined)[] {
  const colors = new Array<Color | undefined>(input.length).fill(undefined);
  if (input.startsWith(".")) return colors.fill("green", 0, /^\S*/.exec(input)![0].length);
  for (const piece of piecesOf(input)) colors.fill(colorOf(piece, input), piece.start, piece.start + piece.text.length);
  return colors;
}

function colorOf({ kind, text, start }: Piece, input: string): Color | undefined {
  if (kind === "comment") return "faint";
  if (kind === "string") return "yellow";
  if (kind === "number") return "magenta";
  if (kind !== "word" || input[start - 1] === ".") return undefined;
  if (KEYWORDS.has(text.toUpperCase())) return "green";
  return TYPE_NAMES.has(text.toUpperCase()) || input[start + text.length] === "(" ? "cyan" : undefined;
}
