import type { Type } from "./types.js";

/** A piece of SQL as a tree, which can be printed in either dialect and made smaller. */
export interface Term {
  /** Weir's text, from that of the parts. */
  readonly print: (parts: readonly string[]) => string;
  readonly parts: readonly Term[];
  /** Names the operation for `dialect.ts`. */
  readonly operation?: string;
  readonly type?: Type;
  /** What the query may have in its place and still have one right answer: other terms, or parts by position. */
  readonly simpler?: readonly (Term | number)[];
  /** Nothing inside may be changed. */
  readonly isFixed?: boolean;
}

export interface Expr extends Term {
  readonly type: Type;
}

type Piece = Term | string | number;

export const words = (text: string): Term => ({ print: () => text, parts: [] });

export const NOTHING = words("");

export const termOf = (piece: Piece): Term => (typeof piece === "object" ? piece : words(String(piece)));

/** Its parts are the pieces in `${}`. */
export function sql(texts: TemplateStringsArray, ...pieces: Piece[]): Term {
  return {
    print: (parts) => parts.reduce((text, part, index) => text + part + texts[index + 1], texts[0]),
    parts: pieces.map(termOf),
  };
}

export function list(pieces: readonly Piece[], separator = ", "): Term {
  return { print: (parts) => parts.filter((part) => part !== "").join(separator), parts: pieces.map(termOf) };
}

export const optional = (term: Term): Term => ({ ...term, simpler: [NOTHING] });

export const typed = (type: Type, term: Term, operation?: string): Expr => ({ ...term, type, operation });

export const call = (type: Type, name: string, ...args: Piece[]): Expr =>
  typed(type, { print: (parts) => `${name}(${parts.join(", ")})`, parts: args.map(termOf) }, name);

export const infix = (type: Type, a: Term, operator: string, b: Term): Expr =>
  typed(type, { print: ([left, right]) => `(${left} ${operator} ${right})`, parts: [a, b] }, operator);

export const cast = (value: Term, type: Type, name = "CAST"): Expr =>
  typed(type, { print: ([text]) => `${name}(${text} AS ${type.name})`, parts: [value] }, "CAST");

export const timestampAdd = (unit: string, count: Expr, time: Expr): Expr =>
  call(time.type, "TIMESTAMPADD", unit, count, time);

export const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** A constant of exactly this type, from the text of its value. */
export function literal(type: Type, value: string | null): Expr {
  if (value !== null && type.family === "text") return typed(type, words(quoted(value)));
  if (value !== null && type.family === "boolean") return typed(type, words(value.toUpperCase()));
  if (value !== null && type.name === "INT" && value !== "-2147483648") {
    return typed(type, words(value.startsWith("-") ? `(${value})` : value));
  }
  return { ...cast(words(value === null ? "NULL" : quoted(value)), type), operation: "literal", isFixed: true };
}

export const toWeir = (term: Term): string => term.print(term.parts.map(toWeir));

export const somePart = (term: Term, test: (part: Term) => boolean): boolean =>
  test(term) || term.parts.some((part) => somePart(part, test));
