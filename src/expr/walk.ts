import { typeName } from "../data/types.js";
import type { ColumnId, ColumnRef, Expr } from "./expr.js";

/** Rebuilds an expression from the leaves up. Parts that `rewrite` leaves alone keep their identity. */
export function transform(expr: Expr, rewrite: (part: Expr) => Expr): Expr {
  if (expr.kind !== "call") return rewrite(expr);
  const args = expr.args.map((arg) => transform(arg, rewrite));
  return rewrite(args.every((arg, index) => arg === expr.args[index]) ? expr : { ...expr, args });
}

export function substitute(expr: Expr, replacements: ReadonlyMap<ColumnId, Expr>): Expr {
  return transform(expr, (part) => (part.kind === "column" ? (replacements.get(part.id) ?? part) : part));
}

export function somePart(expr: Expr, test: (part: Expr) => boolean): boolean {
  return test(expr) || (expr.kind === "call" && expr.args.some((arg) => somePart(arg, test)));
}

/** The distinct columns that the expressions read. */
export function columnsIn(exprs: readonly Expr[]): ColumnRef[] {
  const columns = new Map<ColumnId, ColumnRef>();
  const visit = (expr: Expr): void => {
    if (expr.kind === "column") columns.set(expr.id, expr);
    else if (expr.kind === "call") expr.args.forEach(visit);
  };
  exprs.forEach(visit);
  return [...columns.values()];
}

/** The parts of a chain of ANDs or ORs. Anything else is its own only part. */
export function operandsOf(name: "AND" | "OR", expr: Expr): Expr[] {
  return expr.kind === "call" && expr.name === name ? expr.args.flatMap((arg) => operandsOf(name, arg)) : [expr];
}

const keys = new WeakMap<Expr, string>();

/** Equal for expressions that are the same but for names and positions. */
export function exprKey(expr: Expr): string {
  if (expr.kind === "column") return `#${expr.id}`;
  let key = keys.get(expr);
  if (key === undefined) {
    const body = expr.kind === "literal" ? JSON.stringify(expr.json) : `${expr.name}(${expr.args.map(exprKey).join()})`;
    key = `${body}:${typeName(expr.type)}`;
    keys.set(expr, key);
  }
  return key;
}
