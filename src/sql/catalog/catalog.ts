import { required } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { Name, Path } from "../ast.js";
import { NameIndex, pathText } from "../names.js";
import { type CatalogEntry, type CatalogFunction, connectorTableOf } from "./entry.js";

export const CATALOG_NAME = "default_catalog";
export const DEFAULT_DATABASE = "default_database";

/** What a statement does to the catalog. The binder has checked that it can be done. */
export type CatalogChange =
  /** Replaces an entry that has the same name and is equally temporary. */
  | { readonly kind: "put"; readonly entry: CatalogEntry }
  | { readonly kind: "drop"; readonly entry: CatalogEntry }
  | { readonly kind: "put-function" | "drop-function"; readonly entry: CatalogFunction }
  | { readonly kind: "create-database" | "drop-database" | "use-database"; readonly database: string }
  | { readonly kind: "none" };

/** One connection's databases, tables, views and functions, held in memory. */
export class Catalog {
  private readonly databases = new Map<string, readonly CatalogEntry[]>([[DEFAULT_DATABASE, []]]);
  private current = DEFAULT_DATABASE;
  private userFunctions: readonly CatalogFunction[] = [];

  /** Of every database, and the system's. */
  get functions(): readonly CatalogFunction[] {
    return this.userFunctions;
  }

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
    } else if (change.kind === "put-function" || change.kind === "drop-function") {
      const replaced = this.functionAt(change.entry);
      const kept = this.functions.filter((entry) => entry !== replaced);
      this.userFunctions = change.kind === "put-function" ? [...kept, change.entry] : kept;
    } else if (change.kind === "drop-database") {
      this.userFunctions = this.functions.filter(({ database }) => database !== change.database);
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

  functionAt({ database, name, temporary }: Omit<CatalogFunction, "definition">): CatalogFunction | undefined {
    return this.functions.find(
      (each) => each.database === database && each.name === name && each.temporary === temporary,
    );
  }

  /** Those that can be called from a database. Of two with one name, the first hides the other. */
  functionsSeenFrom(current: string): CatalogFunction[] {
    const rankOf = ({ database, temporary }: CatalogFunction): number =>
      (database === null ? 0 : 2) + Number(!temporary);
    return this.functions
      .filter(({ database }) => database === null || database === current)
      .sort((a, b) => rankOf(a) - rankOf(b));
  }

  findFunction(name: string, current: string): CatalogFunction | undefined {
    return this.functionsSeenFrom(current).find((entry) => entry.name === foldFunctionName(name));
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

/** The parser gives a call's name in upper case, from which some letters do not come back. */
export function foldFunctionName(name: string): string {
  return name.toUpperCase().toLowerCase();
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
