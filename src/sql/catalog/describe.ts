import { BOOLEAN, type Field, quoteName, STRING, typeName } from "../../data/types.js";
import type { Listing } from "../bound-statement.js";
import { CATALOG_NAME } from "./catalog.js";
import type { CatalogColumn, CatalogEntry, CatalogTable } from "./entry.js";
import { maskedValue } from "./secrets.js";

type Described = Pick<CatalogTable, "columns" | "primaryKey" | "watermark">;

export function describeEntry(entry: CatalogEntry): Listing {
  return entry.kind === "table" ? describe(entry) : describeFields(entry.columns);
}

export function describeFields(fields: readonly Field[]): Listing {
  const columns = fields.map(
    ({ name, type }) => ({ kind: "physical", name, type, nullable: true, comment: null }) as const,
  );
  return describe({ columns, primaryKey: [], watermark: null });
}

/** The statement that would create the entry, but for its secrets. */
export function createStatement(entry: CatalogEntry): string {
  const name = [CATALOG_NAME, entry.database, entry.name].map(quoteName).join(".");
  const heading = `CREATE ${entry.temporary ? "TEMPORARY " : ""}${entry.kind.toUpperCase()} ${name}`;
  const comment = entry.comment === null ? [] : [`COMMENT ${quoteText(entry.comment)}`];
  if (entry.kind === "view") {
    return [
      `${heading} ${block(entry.columns.map((column) => quoteName(column.name)))}`,
      ...comment,
      `AS ${entry.sql}`,
    ].join("\n");
  }
  const { columns, watermark, primaryKey, partitionKeys } = entry;
  const elements = columns.map(columnDefinition);
  if (watermark !== null) elements.push(`WATERMARK FOR ${quoteName(watermark.column)} AS ${watermark.sql}`);
  if (primaryKey.length > 0) elements.push(`PRIMARY KEY (${primaryKey.map(quoteName).join(", ")}) NOT ENFORCED`);
  const options = Object.entries(entry.options).map(
    ([key, value]) => `${quoteText(key)} = ${quoteText(maskedValue(key, value))}`,
  );
  return [
    `${heading} ${block(elements)}`,
    ...comment,
    ...(partitionKeys.length === 0 ? [] : [`PARTITIONED BY (${partitionKeys.map(quoteName).join(", ")})`]),
    ...(options.length === 0 ? [] : [`WITH ${block(options)}`]),
  ].join("\n");
}

/** Flink's columns, of which `comment` only appears if some column has one. */
function describe({ columns, primaryKey, watermark }: Described): Listing {
  const hasComments = columns.some(({ comment }) => comment !== null);
  const names = ["name", "type", "null", "key", "extras", "watermark", ...(hasComments ? ["comment"] : [])];
  return {
    columns: names.map((name) => ({ name, type: name === "null" ? BOOLEAN : STRING })),
    rows: columns.map((column) => [
      column.name,
      typeName(column.type),
      column.nullable,
      primaryKey.includes(column.name) ? `PRI(${primaryKey.join(", ")})` : null,
      extrasOf(column),
      watermark?.column === column.name ? watermark.sql : null,
      ...(hasComments ? [column.comment] : []),
    ]),
  };
}

function extrasOf(column: CatalogColumn): string | null {
  if (column.kind === "physical") return null;
  if (column.kind === "computed") return `AS ${column.sql}`;
  return `METADATA${column.key === null ? "" : ` FROM ${quoteText(column.key)}`}${column.virtual ? " VIRTUAL" : ""}`;
}

function columnDefinition(column: CatalogColumn): string {
  const type = column.kind === "computed" ? null : `${typeName(column.type)}${column.nullable ? "" : " NOT NULL"}`;
  const comment = column.comment === null ? null : `COMMENT ${quoteText(column.comment)}`;
  return [quoteName(column.name), type, extrasOf(column), comment].filter((part) => part !== null).join(" ");
}

export function block(lines: readonly string[]): string {
  return `(\n  ${lines.join(",\n  ")}\n)`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}
