import { type Position, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { and, call, cast } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import { commonType } from "../../functions/coercion.js";
import type { JoinClause, Name } from "../ast.js";
import { checkDistinct } from "../names.js";
import { blaming } from "./environment.js";
import { Scope, type ScopeColumn } from "./scope.js";

/** USING, or NATURAL if `names` is null. Each pair of columns merges into one, and those come first. */
export function bindUsing(
  left: Scope,
  right: Scope,
  names: readonly Name[] | null,
  type: JoinClause["type"],
  position: Position,
): { scope: Scope; condition: Expr } {
  if (names !== null) checkDistinct(names, "column");
  const pairs = (names ?? commonNames(left, right, position)).map((name) => {
    const [a, b] = [columnOn("left", left, name), columnOn("right", right, name)];
    return blaming(name.position, () => ({
      sides: [a, b],
      equality: call("=", [a.expr, b.expr], name.position),
      column: { name: a.name, table: [], expr: merge(a.expr, b.expr, type) },
    }));
  });
  const paired = new Set(pairs.flatMap(({ sides }) => sides));
  const others = [...left.columns, ...right.columns].map((column) =>
    paired.has(column) ? { ...column, merged: true } : column,
  );
  return {
    scope: new Scope([...pairs.map(({ column }) => column), ...others]),
    condition: and(pairs.map(({ equality }) => equality)),
  };
}

function commonNames(left: Scope, right: Scope, position: Position): Name[] {
  const onRight = new Set(right.visible().map(({ name }) => name));
  return left.visible().flatMap(({ name }) => (onRight.has(name) ? [{ text: name, position }] : []));
}

function columnOn(side: string, scope: Scope, name: Name): ScopeColumn {
  const match = scope.find([name], true) ?? scope.find([name], false);
  if (match !== undefined) return match.column;
  const advice = didYouMean(
    name.text,
    scope.visible().map((column) => column.name),
  );
  throw new SqlError(`Unknown column '${name.text}' on the ${side} side of the join.${advice}`, name.position);
}

function merge(left: Expr, right: Expr, type: JoinClause["type"]): Expr {
  if (type === "full") return call("COALESCE", [left, right]);
  const kept = type === "right" ? right : left;
  return cast(kept, commonType([left.type, right.type]) ?? kept.type);
}
