import type { ConnectorTable } from "../../connectors/connector.js";
import type { Field } from "../../data/types.js";
import type { UserFunction } from "../../functions/user/user-function.js";
import type { Settings } from "../../options/option.js";

export type CatalogEntry = CatalogTable | CatalogView;

interface Named {
  readonly database: string;
  readonly name: string;
  /** A temporary entry hides a permanent one of the same name. Both last as long as the catalog. */
  readonly temporary: boolean;
  readonly comment: string | null;
}

export interface CatalogTable extends Named {
  readonly kind: "table";
  /** The name that connectors see, which no other table in the catalog has. */
  readonly storageName: string;
  readonly columns: readonly CatalogColumn[];
  readonly primaryKey: readonly string[];
  readonly watermark: { readonly column: string; readonly sql: string } | null;
  readonly partitionKeys: readonly string[];
  readonly options: Settings;
}

export type CatalogColumn = Field & { readonly nullable: boolean; readonly comment: string | null } & (
    | { readonly kind: "physical" }
    | { readonly kind: "metadata"; readonly key: string | null; readonly virtual: boolean }
    | { readonly kind: "computed"; readonly sql: string }
  );

export interface CatalogView extends Named {
  readonly kind: "view";
  readonly columns: readonly Field[];
  readonly sql: string;
  /** The names that the query gave its columns when the view was created. */
  readonly queryNames: readonly string[];
  /** The database that was current then, in which the query's names are looked up. */
  readonly currentDatabase: string;
  /** What each `FROM 'path'` stood for then. */
  readonly files: ReadonlyMap<string, ConnectorTable>;
}

export interface CatalogFunction {
  /** `null` for a system function. */
  readonly database: string | null;
  /** In lower case. */
  readonly name: string;
  readonly temporary: boolean;
  readonly definition: UserFunction;
}

/** The columns that a scan gives, or that an INSERT must supply. */
export function storedColumns({ columns }: CatalogTable, use: "read" | "write"): CatalogColumn[] {
  return columns.filter(
    (column) => column.kind === "physical" || (column.kind === "metadata" && (use === "read" || !column.virtual)),
  );
}

export function connectorTableOf(table: CatalogTable, use: "read" | "write"): ConnectorTable {
  const columns = storedColumns(table, use).map((column) => {
    const { name, type, nullable } = column;
    return { name, type, nullable, ...(column.kind === "metadata" && { metadataKey: column.key ?? name }) };
  });
  const { storageName: name, partitionKeys, primaryKey, options } = table;
  return { name, columns, partitionKeys, options, ...(primaryKey.length > 0 && { primaryKey }) };
}
