import { type Position, SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { typeName } from "../../data/types.js";
import { call } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import type { Name, Path } from "../ast.js";
import { NameIndex, pathText } from "../names.js";
import { type Clause, levelsOf, settle } from "./clause.js";
import { textLiteral } from "./constant.js";
import type { Match, ScopeColumn } from "./scope.js";

/**
 * Finds what a name stands for. An exact match at any level beats a match in another letter case, so that a query that
 * Flink accepts means the same here.
 */
export function bindReference(path: Path, clause: Clause): Expr {
  for (const exactly of [true, false]) {
    const findAlias = (): Expr | undefined => clause.aliases?.list.bindAlias(path[0], exactly, clause);
    const alias = clause.aliases?.hideColumns && path.length === 1 ? findAlias() : undefined;
    if (alias !== undefined) return alias;
    const found = findColumn(path, clause, exactly);
    if (found !== undefined) {
      const expr = found.fields.reduce(bindField, readColumn(found.column, found.level, path[0].position));
      return found.level === clause ? expr : settle(expr, found.level);
    }
    const fallback = path.length === 1 ? findAlias() : undefined;
    if (fallback !== undefined) return fallback;
  }
  if (pathText(path).toUpperCase() === "PI") return call("PI", []);
  throw unknownColumn(path, clause);
}

export function findColumn(path: Path, clause: Clause, exactly: boolean): (Match & { level: Clause }) | undefined {
  for (const level of levelsOf(clause)) {
    const match = level.scope.find(path, exactly);
    if (match !== undefined) return { ...match, level };
    // A table hides an enclosing query's table of the same name, even one that has the column.
    if (path.length > 1 && level.scope.qualifiedBy(path.slice(0, 1), true).length > 0) break;
  }
  return undefined;
}

export function readColumn({ name, expr }: ScopeColumn, clause: Clause, position: Position): Expr {
  clause.reads.push({ name, expr, position });
  return expr;
}

export function bindField(row: Expr, name: Name): Expr {
  if (row.type.kind !== "ROW") {
    throw new SqlError(
      `Cannot read the field '${name.text}' of ${typeName(row.type)}, which is not a ROW.`,
      name.position,
    );
  }
  if (row.type.fields.some((field) => field.name === name.text)) return fieldOf(row, name.text);
  const names = row.type.fields.map((field) => field.name);
  const found = new NameIndex(names, (field) => field).find(name, "field");
  if (found === undefined)
    throw new SqlError(`Unknown field '${name.text}'.${didYouMean(name.text, names)}`, name.position);
  return fieldOf(row, found);
}

export function fieldOf(row: Expr, name: string): Expr {
  return call("FIELD", [row, textLiteral(name)]);
}

function unknownColumn(path: Path, clause: Clause): SqlError {
  const scopes = levelsOf(clause).map(({ scope }) => scope);
  const { text, position } = path[path.length - 1];
  if (path.length === 1) {
    const names = scopes.flatMap((scope) => scope.visible().map(({ name }) => name));
    const advice = didYouMean(text, [...names, ...(clause.aliases?.list.names() ?? [])]);
    return new SqlError(`Unknown column '${text}'.${advice}`, position);
  }
  for (let length = path.length - 1; length > 0; length--) {
    const [qualifier, name] = [path.slice(0, length), path[length]];
    const columns = scopes.map((scope) => scope.qualifiedBy(qualifier, false)).find((found) => found.length > 0);
    if (columns === undefined) continue;
    const advice = didYouMean(
      name.text,
      columns.map((column) => column.name),
    );
    return new SqlError(`Unknown column '${name.text}' in '${pathText(qualifier)}'.${advice}`, name.position);
  }
  const names = scopes.flatMap(({ columns }) =>
    columns.flatMap(({ table, name, expr }) => [...table.slice(-1), ...(expr.type.kind === "ROW" ? [name] : [])]),
  );
  return new SqlError(
    `Unknown table or column '${path[0].text}'.${didYouMean(path[0].text, new Set(names))}`,
    path[0].position,
  );
}
