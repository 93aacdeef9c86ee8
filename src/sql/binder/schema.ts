import { type Position, SqlError } from "../../common/errors.js";
import { type Field, isTimestamp, type SqlType, typeName } from "../../data/types.js";
import { partsOf } from "../../functions/coercion.js";
import type { ColumnDefinition, CreateTable, Name, PrimaryKey, Watermark } from "../ast.js";
import type { CatalogColumn, CatalogTable } from "../catalog/entry.js";
import { checkDistinct, findAll } from "../names.js";
import type { Environment } from "./environment.js";
import { settingsOf } from "./hints.js";
import { Scope } from "./scope.js";
import { bindTableExpression } from "./table.js";

export type Schema = Pick<CatalogTable, "columns" | "primaryKey" | "watermark" | "partitionKeys" | "options">;

export type Definition = Pick<CreateTable, "elements" | "partitionKeys" | "options" | "position">;

/** Checks a table's definition. LIKE and AS have been spelled out in it. */
export function bindSchema(
  { elements, partitionKeys, options, position }: Definition,
  environment: Environment,
): Schema {
  const definitions = elements.filter(isColumn);
  checkDistinct(
    definitions.map(({ name }) => name),
    "column",
  );
  const stored = definitions.flatMap((column) =>
    column.kind === "computed" ? [] : [{ name: column.name.text, type: column.type }],
  );
  if (stored.length === 0) throw new SqlError("A table needs a column that is not computed.", position);
  const scope = scopeOf(stored, environment);
  const columns = definitions.map((definition) => bindColumn(definition, scope, environment));

  const physicalNames = (names: readonly Name[]): string[] =>
    findAll(
      names,
      columns.filter(({ kind }) => kind === "physical"),
      "a physical column of this table",
    ).map(({ name }) => name);
  const primaryKey = physicalNames(
    atMostOne(
      elements.filter((element) => element.kind === "primary-key"),
      "primary key",
    )?.columns ?? [],
  );
  const watermark = atMostOne(
    elements.filter((element) => element.kind === "watermark"),
    "watermark",
  );
  return {
    columns: columns.map((column) => (primaryKey.includes(column.name) ? { ...column, nullable: false } : column)),
    primaryKey,
    watermark: watermark === undefined ? null : bindWatermark(watermark, columns, environment),
    partitionKeys: physicalNames(partitionKeys),
    options: settingsOf(options),
  };
}

export function isColumn(element: CreateTable["elements"][number]): element is ColumnDefinition {
  return element.kind !== "primary-key" && element.kind !== "watermark";
}

function bindColumn(definition: ColumnDefinition, scope: Scope, environment: Environment): CatalogColumn {
  const common = { name: definition.name.text, comment: definition.comment };
  if (definition.kind === "computed") {
    const { syntax, text } = definition.expression;
    const { type } = bindTableExpression(syntax, "a computed column", scope, environment);
    return { kind: "computed", ...common, type, nullable: true, sql: text };
  }
  const { type, nullable } = definition;
  if (lacksType(type))
    throw new SqlError(`The column '${common.name}' has no type. Add a CAST to its NULL.`, definition.position);
  if (definition.kind === "physical") return { kind: "physical", ...common, type, nullable };
  return { kind: "metadata", ...common, type, nullable, key: definition.key, virtual: definition.virtual };
}

function bindWatermark(
  { column, expression }: Watermark,
  columns: readonly CatalogColumn[],
  environment: Environment,
): Schema["watermark"] {
  const check = (type: SqlType, what: string, position: Position): void => {
    if (isTimestamp(type) && type.precision <= 3) return;
    throw new SqlError(
      `${what} must be a TIMESTAMP or TIMESTAMP_LTZ of precision 0 to 3, not ${typeName(type)}.`,
      position,
    );
  };
  const [{ name, type }] = findAll([column], columns, "a column of this table");
  check(type, "The column of a watermark", column.position);
  const bound = bindTableExpression(expression.syntax, "a watermark", scopeOf(columns, environment), environment);
  check(bound.type, "A watermark", expression.syntax.position);
  return { column: name, sql: expression.text };
}

function scopeOf(fields: readonly Field[], { binding }: Environment): Scope {
  return Scope.of(fields.map(({ name, type }) => binding.newColumn(name, type)));
}

function lacksType(type: SqlType): boolean {
  return type.kind === "NULL" || (partsOf(type) ?? []).some(lacksType);
}

function atMostOne<Element extends PrimaryKey | Watermark>(
  elements: readonly Element[],
  what: string,
): Element | undefined {
  if (elements.length > 1) throw new SqlError(`A table can have only one ${what}.`, elements[1].position);
  return elements[0];
}
