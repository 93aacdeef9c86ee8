import { type Position, SqlError } from "../../common/errors.js";
import type {
  ColumnDefinition,
  Expression,
  Like,
  LikeFeature,
  LikeStrategy,
  Name,
  Sourced,
  TableElement,
} from "../ast.js";
import type { Catalog } from "../catalog/catalog.js";
import type { CatalogColumn, CatalogTable } from "../catalog/entry.js";
import { parseStoredExpression } from "../parser/script.js";
import { type Definition, isColumn } from "./schema.js";

const FEATURES: Readonly<Record<TableElement["kind"], LikeFeature | null>> = {
  physical: null,
  computed: "GENERATED",
  metadata: "METADATA",
  "primary-key": "CONSTRAINTS",
  watermark: "WATERMARKS",
};

/** Adds to a definition what it takes from another table. A clash that is left in is refused with the schema. */
export function applyLike(own: Definition, like: Like, catalog: Catalog): Definition {
  const { position } = like;
  const source = catalog.get(like.table);
  if (source.kind === "view")
    throw new SqlError(`LIKE needs a table, and '${source.name}' is a view.`, like.table[0].position);
  const strategyFor = (feature: LikeFeature | null): LikeStrategy => strategyOf(like, feature);

  const remaining = new Set(own.elements);
  const inherited = elementsOf(source, position).flatMap((element) => {
    const strategy = strategyFor(FEATURES[element.kind]);
    if (strategy === "EXCLUDING") return [];
    const replacement = strategy === "OVERWRITING" ? own.elements.find((other) => replaces(other, element)) : undefined;
    if (replacement !== undefined) remaining.delete(replacement);
    return [replacement ?? element];
  });

  const options = strategyFor("OPTIONS") === "EXCLUDING" ? {} : source.options;
  const clash = strategyFor("OPTIONS") === "INCLUDING" && own.options.find(({ key }) => Object.hasOwn(options, key));
  if (clash)
    throw new SqlError(
      `'${source.name}' already has the option '${clash.key}'. Use OVERWRITING OPTIONS.`,
      clash.position,
    );

  const partitionKeys = strategyFor("PARTITIONS") === "EXCLUDING" ? [] : namesAt(source.partitionKeys, position);
  if (partitionKeys.length > 0 && own.partitionKeys.length > 0) {
    throw new SqlError(
      `'${source.name}' is already partitioned. Use EXCLUDING PARTITIONS.`,
      own.partitionKeys[0].position,
    );
  }
  return {
    elements: [...inherited, ...remaining],
    partitionKeys: [...partitionKeys, ...own.partitionKeys],
    options: [...Object.entries(options).map(([key, value]) => ({ key, value, position })), ...own.options],
    position: own.position,
  };
}

function strategyOf({ choices }: Like, feature: LikeFeature | null): LikeStrategy {
  if (feature === null) return "INCLUDING";
  const choice =
    choices.findLast((each) => each.feature === feature) ?? choices.findLast((each) => each.feature === "ALL");
  return choice?.strategy ?? (feature === "OPTIONS" ? "OVERWRITING" : "INCLUDING");
}

function replaces(own: TableElement, inherited: TableElement): boolean {
  return (
    own.kind === inherited.kind && (!isColumn(own) || (isColumn(inherited) && own.name.text === inherited.name.text))
  );
}

function elementsOf({ columns, primaryKey, watermark }: CatalogTable, position: Position): TableElement[] {
  const elements: TableElement[] = columns.map((column) => definitionOf(column, position));
  if (primaryKey.length > 0) elements.push({ kind: "primary-key", columns: namesAt(primaryKey, position), position });
  if (watermark !== null) {
    const column = { text: watermark.column, position };
    elements.push({ kind: "watermark", column, expression: stored(watermark.sql, position), position });
  }
  return elements;
}

function definitionOf(column: CatalogColumn, position: Position): ColumnDefinition {
  const name = { text: column.name, position };
  if (column.kind !== "computed") return { ...column, name, position };
  return { kind: "computed", name, comment: column.comment, expression: stored(column.sql, position), position };
}

function stored(text: string, position: Position): Sourced<Expression> {
  return { syntax: parseStoredExpression(text, position), text };
}

function namesAt(texts: readonly string[], position: Position): Name[] {
  return texts.map((text) => ({ text, position }));
}
