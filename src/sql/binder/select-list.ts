import { type Position, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { isVolatile } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import { exprKey } from "../../expr/walk.js";
import type { Expression, Name, Path, SelectItem } from "../ast.js";
import { NameIndex, nameUniquifier, pathText } from "../names.js";
import { BARE_FUNCTIONS } from "../parser/keywords.js";
import { addStep, type Clause, settle } from "./clause.js";
import { bindExpression } from "./expression.js";
import { needsGroups } from "./function-call.js";
import { extend, type NamedExpr } from "./plans.js";
import { bindField, fieldOf, readColumn } from "./reference.js";
import type { Scope, ScopeColumn } from "./scope.js";

type Item = { readonly name: string; readonly position: Position } & (
  { readonly expression: Expression } | { readonly column: ScopeColumn }
);

/**
 * The items of a SELECT, with stars expanded. Other clauses can name an item, so each is bound once, in the first clause
 * that needs it.
 */
export class SelectList {
  private readonly items: Item[] = [];
  private readonly index: NameIndex<Item>;
  private readonly bound = new Map<Item, Expr>();

  constructor(nodes: readonly SelectItem[], scope: Scope) {
    const unique = nameUniquifier();
    for (const node of nodes) {
      const { position } = node;
      if (node.kind === "star") {
        for (const column of expandStar(node.qualifier, scope, position))
          this.items.push({ name: unique(column.name), column, position });
      } else {
        const name = node.alias?.text ?? impliedName(node.expression, scope) ?? `EXPR$${this.items.length}`;
        unique(name);
        this.items.push({ name, expression: node.expression, position });
      }
    }
    this.index = new NameIndex(this.items, ({ name }) => name);
  }

  names(): string[] {
    return this.items.map(({ name }) => name);
  }

  bindAll(clause: Clause): NamedExpr[] {
    return this.items.map((item) => ({ name: item.name, expr: this.bind(item, clause) }));
  }

  bindAlias({ text, position }: Name, exactly: boolean, clause: Clause): Expr | undefined {
    const exprs = this.index.matches(text, exactly).map((item) => this.bind(item, clause));
    if (new Set(exprs.map(exprKey)).size > 1) throw new SqlError(`The column name '${text}' is ambiguous.`, position);
    return exprs[0];
  }

  /** In ORDER BY, a whole number is a position in the list. */
  bindSortOrdinal(node: Expression, clause: Clause): Expr | undefined {
    const ordinal = ordinalOf(node);
    if (ordinal === undefined) return undefined;
    if (ordinal >= 1 && ordinal <= this.items.length) return this.bind(this.items[ordinal - 1], clause);
    throw new SqlError(
      `ORDER BY ${ordinal} is out of range: it must be from 1 to ${this.items.length}.`,
      node.position,
    );
  }

  /**
   * To Flink, a number in GROUP BY is a constant. Taking it for a position whenever that item can be a key changes no
   * result: if Flink accepts the query, then the item follows from the other keys.
   */
  bindGroupingOrdinal(node: Expression, clause: Clause): Expr | undefined {
    const item = this.items[(ordinalOf(node) ?? 0) - 1] as Item | undefined;
    return item === undefined || ("expression" in item && needsGroups(item.expression, clause.environment))
      ? undefined
      : this.bind(item, clause);
  }

  private bind(item: Item, clause: Clause): Expr {
    let expr = this.bound.get(item);
    if (expr !== undefined) return expr;
    expr =
      "column" in item
        ? readColumn(item.column, clause, item.position)
        : bindExpression(item.expression, { ...clause, aliases: undefined });
    // Before grouping, a literal needs a column so that a grouping set can leave it out.
    if (isVolatile(expr) || (expr.kind === "literal" && clause.grouping === undefined))
      expr = evaluatedOnce(item, settle(expr, clause), clause);
    this.bound.set(item, expr);
    return expr;
  }
}

function evaluatedOnce({ name, position }: Item, expr: Expr, clause: Clause): Expr {
  const output = clause.environment.binding.newColumn(name, expr.type);
  addStep(clause, { needs: [expr], addTo: (input) => extend(input, [{ output, expr }]) }, position);
  return output;
}

function ordinalOf(node: Expression): number | undefined {
  return node.kind === "constant" && node.form === "number" && /^-?\d+$/.test(node.text)
    ? Number(node.text)
    : undefined;
}

/** A column keeps its declared spelling, whatever the case that it was named in. */
function impliedName(node: Expression, scope: Scope): string | undefined {
  if (node.kind === "function") return BARE_FUNCTIONS.has(node.name) && node.args.length === 0 ? node.name : undefined;
  if (node.kind !== "reference") return undefined;
  const match = scope.find(node.path, true) ?? scope.find(node.path, false);
  return match?.fields.length === 0 ? match.column.name : node.path[node.path.length - 1].text;
}

function expandStar(qualifier: Path, scope: Scope, position: Position): readonly ScopeColumn[] {
  if (scope.columns.length === 0) throw new SqlError("SELECT * needs a FROM clause.", position);
  if (qualifier.length === 0) return scope.visible();
  for (const exactly of [true, false]) {
    const columns = scope.qualifiedBy(qualifier, exactly);
    if (new Set(columns.map(({ table }) => table)).size > 1) {
      throw new SqlError(`The table name '${pathText(qualifier)}' is ambiguous.`, position);
    }
    if (columns.length > 0) return columns;
    const match = scope.find(qualifier, exactly);
    const row = match?.fields.reduce(bindField, match.column.expr);
    if (row?.type.kind === "ROW")
      return row.type.fields.map(({ name }) => ({ name, table: [], expr: fieldOf(row, name) }));
  }
  const tables = new Set(scope.columns.flatMap(({ table }) => table.slice(-1)));
  throw new SqlError(`Unknown table '${pathText(qualifier)}'.${didYouMean(pathText(qualifier), tables)}`, position);
}
