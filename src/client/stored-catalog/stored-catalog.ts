import { resolve } from "node:path";
import { messageOf, SqlError, WeirError } from "../../common/errors.js";
import { CONNECTOR } from "../../connectors/table-options.js";
import type { OnConflict } from "../../sql/ast.js";
import { Catalog, type CatalogChange } from "../../sql/catalog/catalog.js";
import type { CatalogEntry, CatalogFunction } from "../../sql/catalog/entry.js";
import { fileNameOf, Folder } from "./folder.js";
import type { StoredObject } from "./format.js";
import { storable } from "./storable.js";

/** The rows of these tables end with the process. */
const UNSTORED_CONNECTORS = ["memory", "iterable"];

/** The statement that makes a change. */
export interface Occasion {
  readonly directory: string;
  readonly onConflict: OnConflict;
  readonly warn: (message: string) => void;
}

/** Keeps a session's catalog in step with a folder, which other processes may change too. */
export class StoredCatalog {
  readonly catalog = new Catalog();
  private readonly folder: Folder;
  /** The files whose objects are in the catalog. */
  private readonly loaded = new Map<string, { readonly stamp: string; readonly object: StoredObject }>();

  constructor(path: string) {
    this.folder = onDisk(path, () => new Folder(resolve(path)));
    this.refresh();
  }

  refresh(): void {
    onDisk(this.folder.path, () => {
      const stamps = this.folder.list();
      const gone = [...this.loaded].filter(([name, { stamp }]) => stamps.get(name) !== stamp);
      const isDatabase = ([, { object }]: (typeof gone)[number]): number => Number(object.kind === "database");
      for (const [name, { object }] of gone.sort((a, b) => isDatabase(a) - isDatabase(b))) {
        this.unload(object);
        this.loaded.delete(name);
      }
      for (const [name, stamp] of stamps) {
        const object = this.loaded.has(name) ? undefined : this.folder.read(name);
        if (object !== undefined && this.load(object)) this.loaded.set(name, { stamp, object });
      }
    });
  }

  /** Throws if `save` would refuse the change for what it holds. */
  check(change: CatalogChange, directory: string): void {
    if (change.kind === "put" && isKept(change.entry)) storable(change.entry, directory);
  }

  /** Call it before applying the change. Says whether to apply it: not if another process was first and that will do. */
  save(change: CatalogChange, occasion: Occasion): boolean {
    return onDisk(this.folder.path, () => {
      switch (change.kind) {
        case "put":
          return this.saveEntry(change.entry, occasion);
        case "put-function": {
          const { entry } = change;
          return entry.temporary || this.write(fileOf(entry), { kind: "function", ...entry }, occasion.onConflict);
        }
        case "drop":
        case "drop-function":
          if (!change.entry.temporary) this.remove(fileOf(change.entry));
          return true;
        case "create-database":
          return this.write(
            fileNameOf("database", change.database),
            { kind: "database", name: change.database },
            "replace",
          );
        case "drop-database":
          for (const [name, { object }] of this.loaded) {
            if (object.kind !== "database" && object.database === change.database) this.remove(name);
          }
          this.remove(fileNameOf("database", change.database));
          return true;
        case "use-database":
        case "none":
          return true;
      }
    });
  }

  private saveEntry(entry: CatalogEntry, { directory, onConflict, warn }: Occasion): boolean {
    if (isKept(entry)) return this.write(fileOf(entry), storable(entry, directory), onConflict);
    if (entry.temporary) return true;
    warn(
      `The table '${entry.name}' is held in memory, and is not kept in the catalog. To keep it, give it a connector.`,
    );
    this.remove(fileOf(entry));
    return true;
  }

  private write(name: string, object: StoredObject, onConflict: OnConflict): boolean {
    const stamp = this.folder.write(name, object, onConflict === "replace");
    if (stamp !== undefined) this.loaded.set(name, { stamp, object });
    else if (onConflict === "fail")
      throw new SqlError(`'${object.name}' already exists: another process has created it.`);
    return stamp !== undefined;
  }

  private remove(name: string): void {
    if (!this.loaded.has(name)) return;
    this.folder.remove(name);
    this.loaded.delete(name);
  }

  /** Says whether it did. A table that the session holds in memory is not given up for another's of the same name. */
  private load(object: StoredObject): boolean {
    const { catalog } = this;
    const database = object.kind === "database" ? object.name : object.database;
    if (database !== null && !catalog.databaseNames().includes(database)) {
      catalog.apply({ kind: "create-database", database });
    }
    if (object.kind === "function") catalog.apply({ kind: "put-function", entry: { ...object, temporary: false } });
    if (object.kind === "database" || object.kind === "function") return true;
    if (this.entryOf(object) !== undefined) return false;
    const entry: CatalogEntry =
      object.kind === "table"
        ? { ...object, temporary: false, storageName: catalog.freeStorageName(object.database, object.name) }
        : { ...object, temporary: false, files: new Map(Object.entries(object.files)) };
    catalog.apply({ kind: "put", entry });
    return true;
  }

  private unload(object: StoredObject): void {
    const { catalog } = this;
    if (object.kind === "database") {
      const isInUse = object.name === catalog.currentDatabase || catalog.entries(object.name).length > 0;
      if (!isInUse) catalog.apply({ kind: "drop-database", database: object.name });
    } else if (object.kind === "function") {
      catalog.apply({ kind: "drop-function", entry: { ...object, temporary: false } });
    } else {
      const entry = this.entryOf(object);
      if (entry !== undefined) catalog.apply({ kind: "drop", entry });
    }
  }

  private entryOf({ database, name }: { database: string; name: string }): CatalogEntry | undefined {
    return this.catalog.entries(database).find((entry) => entry.name === name && !entry.temporary);
  }
}

function isKept(entry: CatalogEntry): boolean {
  return !entry.temporary && !(entry.kind === "table" && UNSTORED_CONNECTORS.includes(CONNECTOR.read(entry.options)));
}

function fileOf(entry: CatalogEntry | CatalogFunction): string {
  return fileNameOf("definition" in entry ? "function" : "table", entry.database, entry.name);
}

function onDisk<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new WeirError(`Cannot use the catalog in ${path}: ${messageOf(error)}`);
  }
}
