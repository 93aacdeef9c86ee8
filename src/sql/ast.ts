import type { Position } from "../common/errors.js";
import type { SqlType } from "../data/types.js";

/** The syntax tree. It records what was written and where; names mean nothing until they are bound. */
export interface Node {
  readonly position: Position;
}

export interface Name extends Node {
  readonly text: string;
}

/** One or more names joined by dots. */
export type Path = readonly Name[];

/** A piece of syntax with the text that it came from, for the catalog to keep. */
export interface Sourced<Syntax> {
  readonly syntax: Syntax;
  readonly text: string;
}

export interface Property extends Node {
  readonly key: string;
  readonly value: string;
}

// Statements

export type Statement =
  | QueryStatement
  | Insert
  | StatementSet
  | CreateTable
  | CreateView
  | CreateDatabase
  | CreateFunction
  | DropFunction
  | Drop
  | DropDatabase
  | Use
  | SetOption
  | ResetOption
  | Show
  | ShowCurrent
  | ShowCreate
  | ShowJobs
  | StopJob
  | Describe
  | Explain;

export interface QueryStatement extends Node {
  readonly kind: "query";
  readonly query: Query;
}

export interface StatementSet extends Node {
  readonly kind: "statement-set";
  readonly inserts: readonly Insert[];
}

export interface Insert extends Node {
  readonly kind: "insert";
  readonly table: Path;
  readonly hints: readonly Hint[];
  readonly overwrite: boolean;
  readonly partition: readonly { readonly column: Name; readonly value: Expression | null }[];
  readonly columns: readonly Name[] | null;
  readonly query: Query;
}

/** What to do if the name is taken. */
export type OnConflict = "fail" | "ignore" | "replace";

export interface CreateTable extends Node {
  readonly kind: "create-table";
  readonly name: Path;
  readonly temporary: boolean;
  readonly onConflict: OnConflict;
  /** `REPLACE TABLE`, without CREATE. */
  readonly mustExist: boolean;
  readonly elements: readonly TableElement[];
  readonly comment: string | null;
  readonly partitionKeys: readonly Name[];
  readonly options: readonly Property[];
  readonly like: Like | null;
  readonly query: Query | null;
}

export type TableElement = ColumnDefinition | PrimaryKey | Watermark;

export type ColumnDefinition = Node & { readonly name: Name; readonly comment: string | null } & (
    | { readonly kind: "physical"; readonly type: SqlType; readonly nullable: boolean }
    | {
        readonly kind: "metadata";
        readonly type: SqlType;
        readonly nullable: boolean;
        readonly key: string | null;
        readonly virtual: boolean;
      }
    | { readonly kind: "computed"; readonly expression: Sourced<Expression> }
  );

export interface PrimaryKey extends Node {
  readonly kind: "primary-key";
  readonly columns: readonly Name[];
}

export interface Watermark extends Node {
  readonly kind: "watermark";
  readonly column: Name;
  readonly expression: Sourced<Expression>;
}

export type LikeStrategy = "INCLUDING" | "EXCLUDING" | "OVERWRITING";
export type LikeFeature =
  "ALL" | "CONSTRAINTS" | "DISTRIBUTION" | "GENERATED" | "METADATA" | "OPTIONS" | "PARTITIONS" | "WATERMARKS";

export interface Like extends Node {
  readonly table: Path;
  readonly choices: readonly { readonly strategy: LikeStrategy; readonly feature: LikeFeature }[];
}

export interface CreateView extends Node {
  readonly kind: "create-view";
  readonly name: Path;
  readonly temporary: boolean;
  readonly onConflict: OnConflict;
  readonly columns: readonly Name[] | null;
  readonly comment: string | null;
  readonly query: Sourced<Query>;
}

export interface CreateDatabase extends Node {
  readonly kind: "create-database";
  readonly name: Path;
  readonly ifNotExists: boolean;
}

export interface FunctionName {
  readonly name: Path;
  readonly temporary: boolean;
  /** In no database, and so seen from all. */
  readonly system: boolean;
}

export interface CreateFunction extends Node, FunctionName {
  readonly kind: "create-function";
  readonly onConflict: OnConflict;
  /** The module's path. */
  readonly path: string;
  /** What follows a `#` after the path. */
  readonly exportName: string | null;
}

export interface DropFunction extends Node, FunctionName {
  readonly kind: "drop-function";
  readonly ifExists: boolean;
}

export interface Drop extends Node {
  readonly kind: "drop";
  readonly object: "table" | "view";
  readonly name: Path;
  readonly temporary: boolean;
  readonly ifExists: boolean;
}

export interface DropDatabase extends Node {
  readonly kind: "drop-database";
  readonly name: Path;
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

export interface Use extends Node {
  readonly kind: "use";
  readonly object: "catalog" | "database";
  readonly name: Path;
}

export interface SetOption extends Node {
  readonly kind: "set";
  /** A bare SET lists the options. */
  readonly property: Property | null;
}

export interface ResetOption extends Node {
  readonly kind: "reset";
  /** A bare RESET resets them all. */
  readonly key: string | null;
}

export interface Show extends Node {
  readonly kind: "show";
  readonly objects: "CATALOGS" | "DATABASES" | "TABLES" | "VIEWS" | "FUNCTIONS" | "USER FUNCTIONS" | "COLUMNS";
  readonly from: Path | null;
  readonly filter: NameFilter | null;
}

export interface NameFilter {
  readonly pattern: string;
  readonly negated: boolean;
  readonly ignoreCase: boolean;
}

export interface ShowCurrent extends Node {
  readonly kind: "show-current";
  readonly object: "catalog" | "database";
}

export interface ShowCreate extends Node {
  readonly kind: "show-create";
  readonly object: "table" | "view" | "function";
  readonly name: Path;
}

export interface Describe extends Node {
  readonly kind: "describe";
  readonly subject: NamedTable | Query;
}

export interface ShowJobs extends Node {
  readonly kind: "show-jobs";
}

export interface StopJob extends Node {
  readonly kind: "stop-job";
  readonly job: string;
  readonly savepoint: boolean;
  readonly drain: boolean;
}

export interface Explain extends Node {
  readonly kind: "explain";
  readonly analyze: boolean;
  readonly statement: QueryStatement | Insert | StatementSet | CreateTable;
}

// Queries

export interface Query extends Node {
  readonly kind: "query";
  readonly with: readonly CommonTable[];
  readonly body: QueryBody;
  readonly orderBy: readonly OrderItem[];
  readonly offset: Expression | null;
  readonly limit: Expression | null;
}

export type QueryBody = Select | ValuesList | Compound | Query;

export interface CommonTable extends Node {
  readonly name: Name;
  readonly columns: readonly Name[] | null;
  readonly query: Query;
}

export interface Select extends Node {
  readonly kind: "select";
  readonly hints: readonly Hint[];
  readonly distinct: boolean;
  readonly items: readonly SelectItem[];
  readonly from: TableExpression | null;
  readonly where: Expression | null;
  readonly groupBy: GroupBy | null;
  readonly having: Expression | null;
  readonly windows: readonly { readonly name: Name; readonly window: Window }[];
  readonly qualify: Expression | null;
}

export type SelectItem = Node &
  (
    | { readonly kind: "star"; readonly qualifier: Path }
    | { readonly kind: "expression"; readonly expression: Expression; readonly alias: Name | null }
  );

export interface GroupBy extends Node {
  /** Drops repeated grouping sets. */
  readonly distinct: boolean;
  readonly elements: readonly GroupingElement[];
}

export type GroupingElement = Node &
  (
    | { readonly kind: "keys"; readonly keys: readonly Expression[] }
    | { readonly kind: "rollup" | "cube"; readonly units: readonly (readonly Expression[])[] }
    | { readonly kind: "sets"; readonly elements: readonly GroupingElement[] }
  );

export interface ValuesList extends Node {
  readonly kind: "values";
  readonly rows: readonly Expression[];
}

/** A run of one kind of UNION or EXCEPT is a single node. INTERSECT has two operands. */
export interface Compound extends Node {
  readonly kind: "compound";
  readonly operator: "union" | "intersect" | "except";
  readonly all: boolean;
  readonly operands: readonly QueryBody[];
}

export interface OrderItem extends Node {
  readonly expression: Expression;
  readonly descending: boolean;
  readonly nulls: "first" | "last" | null;
}

export interface Hint extends Node {
  readonly name: string;
  readonly properties: readonly Property[];
  readonly args: readonly string[];
}

// FROM

export type TableExpression =
  NamedTable | FileTable | DerivedTable | UnnestTable | TableFunction | MatchTable | Aliased | Joined;

export interface NamedTable extends Node {
  readonly kind: "table";
  readonly name: Path;
  readonly hints: readonly Hint[];
}

export interface FileTable extends Node {
  readonly kind: "file";
  readonly path: string;
  readonly hints: readonly Hint[];
}

export interface DerivedTable extends Node {
  readonly kind: "derived";
  readonly query: Query;
  readonly lateral: boolean;
}

export interface MatchTable extends Node {
  readonly kind: "match";
  readonly table: TableExpression;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly OrderItem[];
  readonly measures: readonly NamedExpression[];
  readonly afterMatch:
    | { readonly kind: "past-last-row" | "next-row" }
    | { readonly kind: "first-of" | "last-of"; readonly variable: Name };
  readonly terms: readonly MatchTerm[];
  readonly within: Expression | null;
  readonly definitions: readonly NamedExpression[];
}

export interface NamedExpression {
  readonly name: Name;
  readonly expression: Expression;
}

export interface MatchTerm {
  readonly variable: Name;
  readonly min: number;
  readonly max: number | null;
  readonly reluctant: boolean;
}

export interface UnnestTable extends Node {
  readonly kind: "unnest";
  readonly collection: Expression;
  readonly ordinality: boolean;
}

export interface TableFunction extends Node {
  readonly kind: "table-function";
  readonly name: string;
  readonly args: readonly TableArgument[];
}

export type TableArgument = Node & { readonly name: Name | null } & (
    | { readonly kind: "table"; readonly table: TableExpression; readonly partitionBy: readonly Expression[] }
    | { readonly kind: "descriptor"; readonly column: Name }
    | { readonly kind: "value"; readonly value: Expression }
  );

export interface Aliased extends Node {
  readonly kind: "aliased";
  readonly table: TableExpression;
  readonly alias: Name;
  readonly columns: readonly Name[] | null;
}

/** Joins apply from left to right. A comma is a cross join. */
export interface Joined extends Node {
  readonly kind: "joined";
  readonly first: TableExpression;
  readonly joins: readonly JoinClause[];
}

export interface JoinClause extends Node {
  readonly type: "inner" | "left" | "right" | "full";
  readonly table: TableExpression;
  /** FOR SYSTEM_TIME AS OF. */
  readonly asOf?: Expression;
  readonly match:
    | { readonly kind: "cross" | "natural" }
    | { readonly kind: "on"; readonly condition: Expression }
    | { readonly kind: "using"; readonly columns: readonly Name[] };
}

// Expressions

export type Expression =
  | Constant
  | IntervalConstant
  | Parameter
  | Reference
  | FieldAccess
  | Operation
  | FunctionCall
  | Cast
  | Case
  | Between
  | InList
  | Subquery
  | Quantified;

export interface Constant extends Node {
  readonly kind: "constant";
  readonly form: "null" | "boolean" | "number" | "string" | "binary" | "DATE" | "TIME" | "TIMESTAMP" | "TIMESTAMP_LTZ";
  readonly text: string;
}

export interface IntervalConstant extends Node {
  readonly kind: "interval";
  readonly text: string;
  readonly negated: boolean;
  readonly from: string;
  readonly to: string;
}

export interface Parameter extends Node {
  readonly kind: "parameter";
  /** Counts from 0 within the statement. */
  readonly index: number;
}

export interface Reference extends Node {
  readonly kind: "reference";
  readonly path: Path;
}

export interface FieldAccess extends Node {
  readonly kind: "field";
  readonly row: Expression;
  readonly field: Name;
}

/** An operator or special syntax, already in the form that `Call` in expr/expr.ts describes. */
export interface Operation extends Node {
  readonly kind: "operation";
  readonly name: string;
  readonly args: readonly Expression[];
}

export interface FunctionCall extends Node {
  readonly kind: "function";
  /** In upper case. */
  readonly name: string;
  readonly args: readonly Expression[];
  readonly star: boolean;
  readonly distinct: boolean;
  readonly nulls: "ignore" | "respect" | null;
  readonly filter: Expression | null;
  readonly over: Window | null;
}

export interface Window extends Node {
  readonly base: Name | null;
  readonly partitionBy: readonly Expression[];
  readonly orderBy: readonly OrderItem[];
  readonly frame: WindowFrame | null;
}

export interface WindowFrame extends Node {
  readonly unit: "rows" | "range";
  readonly start: WindowBound;
  readonly end: WindowBound;
}

export interface WindowBound extends Node {
  readonly side: "preceding" | "current" | "following";
  /** `null` for UNBOUNDED and for CURRENT ROW. */
  readonly distance: Expression | null;
}

export interface Cast extends Node {
  readonly kind: "cast";
  readonly name: "CAST" | "TRY_CAST";
  readonly operand: Expression;
  readonly type: SqlType;
}

export interface Case extends Node {
  readonly kind: "case";
  readonly operand: Expression | null;
  readonly branches: readonly { readonly when: readonly Expression[]; readonly then: Expression }[];
  readonly otherwise: Expression;
}

export interface Between extends Node {
  readonly kind: "between";
  readonly operand: Expression;
  readonly low: Expression;
  readonly high: Expression;
  readonly symmetric: boolean;
}

export interface InList extends Node {
  readonly kind: "in";
  readonly operand: Expression;
  readonly candidates: readonly Expression[];
}

export interface Subquery extends Node {
  readonly kind: "subquery";
  readonly use: "scalar" | "exists";
  readonly query: Query;
}

/** `x IN (query)` is `x = ANY (query)`. */
export interface Quantified extends Node {
  readonly kind: "quantified";
  readonly operand: Expression;
  readonly operator: string;
  readonly quantifier: "any" | "all";
  readonly query: Query;
}
