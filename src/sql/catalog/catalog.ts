import { required } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { Name, Path } from "../ast.js";
import { NameIndex, pathText } from "../names.js";
import { type CatalogEntry, connectorTableOf } from "./entry.js";

export const CATALOG_NAME = "default_catalog";
const DEFAULT_DATABASE = "default_database";

/** What a statement does to the catalog. The binder has checked that it can be done. */
export type CatalogChange =
  /** Replaces an entry that has the same name and is equally temporary. */
  | { readonly kind: "put"; readonly entry: CatalogEntry }
  | { readonly kind: "drop"; readonly entry: CatalogEntry }
  | { readonly kind: "create-database" | "drop-database" | "use-database"; readonly database: string }
  | { readonly kind: "none" };

/** One connection's databases, tables and views, held in memory. */
export class Catalog {
  private readonly databases = new Map<string, readonly CatalogEntry[]>([[DEFAULT_DATABASE, []]]);
  private current = DEFAULT_DATABASE;

  get currentDatabase(): string {
    return this.current;
  }

  databaseNames(): string[] {
    return [...this.databases.keys()];
  }

  /** Includes entries that temporary ones hide. */
  entries(database: string = this.current): readonly CatalogEntry[] {
    return this.databases.get(database) ?? [];
  }

  /** Returns the tables that have ceased to exist, so that any rows held in memory for them can be freed. */
  apply(change: CatalogChange): ConnectorTable[] {
    let removed: readonly CatalogEntry[] = [];
    if (change.kind === "put" || change.kind === "drop") {
      const { database, name, temporary } = change.entry;
      const entries = required(this.databases, database);
      removed = entries.filter((entry) => entry.name === name && entry.temporary === temporary);
      const kept = entries.filter((entry) => !removed.includes(entry));
      this.databases.set(database, change.kind === "put" ? [...kept, change.entry] : kept);
    } else if (change.kind === "drop-database") {
      removed = this.entries(change.database);
      this.databases.delete(change.database);
    } else if (change.kind === "create-database") this.databases.set(change.database, []);
    else if (change.kind === "use-database") this.current = change.database;
    return removed.flatMap((entry) => (entry.kind === "table" ? [connectorTableOf(entry, "read")] : []));
  }

  /** `path` is `[catalog.]database`. */
  findDatabase(path: Path): string | undefined {
    return new NameIndex(this.databases.keys(), (name) => name).find(databaseNameIn(path), "database");
  }

  database(path: Path): string {
    const found = this.findDatabase(path);
    if (found !== undefined) return found;
    const { text, position } = databaseNameIn(path);
    throw new SqlError(`Unknown database '${text}'.${didYouMean(text, this.databases.keys())}`, position);
  }

  /** The database that `[[catalog.]database.]name` points into. */
  databaseOf(path: Path, current: string = this.current): string {
    return path.length === 1 ? current : this.database(path.slice(0, -1));
  }

  find(path: Path, current: string = this.current): CatalogEntry | undefined {
    const entries = this.entries(path.length === 1 ? current : (this.findDatabase(path.slice(0, -1)) ?? ""));
    const names = new NameIndex(new Set(entries.map(({ name }) => name)), (name) => name);
    const name = names.find(path[path.length - 1], "table");
    const named = entries.filter((entry) => entry.name === name);
    return named.find(({ temporary }) => temporary) ?? named[0];
  }

  /** `otherNames` are further candidates for a misspelt name. */
  get(path: Path, current: string = this.current, otherNames: readonly string[] = []): CatalogEntry {
    const found = this.find(path, current);
    if (found !== undefined) return found;
    const names = this.entries(this.databaseOf(path, current)).map(({ name }) => name);
    const advice = didYouMean(path[path.length - 1].text, [...otherNames, ...names]);
    throw new SqlError(`Unknown table '${pathText(path)}'.${advice}`, path[0].position);
  }

  /** A table that hides or is about to replace another needs a storage name of its own. */
  freeStorageName(database: string, name: string): string {
    const entries = [...this.databases.values()].flat();
    const taken = new Set(entries.map((entry) => entry.kind === "table" && entry.storageName));
    const qualified = `${CATALOG_NAME}.${database}.${name}`;
    let candidate = qualified;
    for (let copy = 2; taken.has(candidate); copy++) candidate = `${qualified}#${copy}`;
    return candidate;
  }
}

export function checkCatalogName(path: Path): void {
  const text = pathText(path);
  if (text.toLowerCase() !== CATALOG_NAME) {
    throw new SqlError(`Unknown catalog '${text}'. The only catalog is '${CATALOG_NAME}'.`, path[0].position);
  }
}

export function databaseNameIn(path: Path): Name {
  if (path.length > 1) checkCatalogName(path.slice(0, -1));
  return path[path.length - 1];
}
