import type { Position } from "../common/errors.js";
import type { ConnectorTable, Overwrite } from "../connectors/connector.js";
import type { Field } from "../data/types.js";
import type { Value } from "../data/value.js";
import type { Literal } from "../expr/expr.js";
import type { FunctionContext } from "../functions/definition.js";
import type { UserFunction, UserFunctions } from "../functions/user/user-function.js";
import type { Settings } from "../options/option.js";
import type { CreateFunction, ShowJobs, StopJob } from "./ast.js";
import type { Catalog, CatalogChange } from "./catalog/catalog.js";
import type { BoundQuery } from "./logical-plan.js";

/** What `bindStatement` needs. Binding changes nothing: the caller carries the result out. */
export interface BindOptions {
  readonly catalog: Catalog;
  /** One for each `?`, in order. */
  readonly parameters: readonly Literal[];
  /** For constants such as a LIMIT, and for warnings. */
  readonly context: FunctionContext;
  /** Infers the table that `FROM 'path'` reads. `options` come from an OPTIONS hint. */
  resolveFile(path: string, options: Settings): Promise<ConnectorTable>;
  /** Turns the options of a table that is read or written into those that its connector gets. */
  resolveOptions?(options: Settings): Settings;
  /** Reads what the statement's module declares. */
  loadFunction?(statement: CreateFunction): Promise<UserFunction>;
}

/** The JavaScript functions that a statement calls, if any. */
export interface Calling {
  readonly userFunctions?: UserFunctions;
}

export type BoundStatement =
  | BoundJob
  | ShowJobs
  | StopJob
  | { readonly kind: "explain"; readonly job: BoundJob; readonly analyze: boolean }
  /** Give `change` to `Catalog.apply`. */
  | { readonly kind: "catalog"; readonly change: CatalogChange }
  /** The answer to SHOW or DESCRIBE. */
  | ({ readonly kind: "rows" } & Listing)
  | { readonly kind: "set"; readonly key: string; readonly value: string; readonly position: Position }
  /** Without a key, resets every option. */
  | { readonly kind: "reset"; readonly key: string | null; readonly position: Position }
  /** A bare SET. */
  | { readonly kind: "show-settings" };

export type BoundJob = { readonly kind: "query"; readonly query: BoundQuery } | BoundInsert | BoundStatementSet;

/** INSERTs that run as one job. No two have a column id in common. */
export interface BoundStatementSet {
  readonly kind: "statement-set";
  readonly inserts: readonly BoundInsert[];
}

export interface BoundInsert {
  readonly kind: "insert";
  /** Its output has the sink's columns, in the sink's order and types. */
  readonly query: BoundQuery;
  readonly sink: ConnectorTable;
  readonly overwrite: Overwrite;
  /** To be applied once the job has succeeded. For CREATE TABLE AS, it adds the table. */
  readonly change: CatalogChange;
}

export interface Listing {
  readonly columns: readonly Field[];
  readonly rows: readonly (readonly Value[])[];
}
