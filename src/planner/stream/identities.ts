import { createHash } from "node:crypto";
import { typeName } from "../../data/types.js";
import type { AggregateCall, ColumnId, ColumnRef, Expr, SortKey } from "../../expr/expr.js";
import { printExpr, printName } from "../../expr/print.js";
import type { StateIdentity } from "../stream-operators.js";

/** Views of views can double a description at each level. */
const MAX_ORIGIN_LENGTH = 300;

/** Names state, and describes it in terms of the tables' own columns, so that no alias or column id shows. */
export class Identities {
  private readonly uses = new Map<string, number>();
  private readonly likenesses = new Set<string>();
  private readonly origins = new Map<ColumnId, string>();

  /**
   * Operators that would share a name are numbered from the sources on. One that has an earlier one's shape too is told
   * from it by its `filter`, lest the two swap their state when the script is reordered.
   */
  create(name: string, shape: StateIdentity["shape"], filter = ""): StateIdentity {
    const likeness = JSON.stringify([name, shape]);
    const isTwin = this.likenesses.has(likeness) && filter !== "";
    this.likenesses.add(likeness);
    const count = (this.uses.get(name) ?? 0) + 1;
    this.uses.set(name, count);
    return { uid: count === 1 ? name : `${name}#${count}`, shape: isTwin ? { ...shape, filter } : shape };
  }

  define({ id }: ColumnRef, origin: string): void {
    const digest = (): string => createHash("sha256").update(origin).digest("hex").slice(0, 8);
    this.origins.set(id, origin.length > MAX_ORIGIN_LENGTH ? `${origin.slice(0, 100)}... [${digest()}]` : origin);
  }

  /** For a column that has the value of any one of the expressions. */
  defineChoice(column: ColumnRef, exprs: readonly Expr[]): void {
    const choices = [...new Set(exprs.map(this.expr))].sort();
    this.define(column, choices.length === 1 ? choices[0] : `(${choices.join(" | ")})`);
  }

  readonly expr = (expr: Expr): string => printExpr(expr, ({ id, name }) => this.origins.get(id) ?? printName(name));

  readonly typed = (expr: Expr): string => `${this.expr(expr)} ${typeName(expr.type)}`;

  columns(exprs: readonly Expr[]): string {
    return exprs.map(this.typed).join(", ") || "none";
  }

  order(keys: readonly SortKey[]): string {
    const print = ({ column, descending, nullsFirst }: SortKey): string =>
      `${this.expr(column)} ${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;
    return keys.map(print).join(", ") || "arrival";
  }

  readonly call = ({ name, distinct, args, filter }: AggregateCall): string =>
    `${name}(${distinct ? "DISTINCT " : ""}${args.map(this.typed).join(", ")})` +
    (filter ? ` FILTER (${this.expr(filter)})` : "");
}

/** State is laid out in the order of its descriptions, so that it does not depend on the order of a select list. */
export function sortedBy<Item>(items: readonly Item[], describe: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, text: describe(item) }))
    .sort((a, b) => Number(a.text > b.text) - Number(a.text < b.text))
    .map(({ item }) => item);
}
