import { type Position, SqlError } from "../../common/errors.js";
import type { ConnectorTable } from "../../connectors/connector.js";
import type { SqlType } from "../../data/types.js";
import type { ColumnId, ColumnRef } from "../../expr/expr.js";
import type { UserFunction } from "../../functions/user/user-function.js";
import type { CommonTable } from "../ast.js";
import type { BindOptions } from "../bound-statement.js";
import type { Clause } from "./clause.js";

/** The state of binding one statement. */
export class Binding {
  nextColumnId: ColumnId = 0;
  queryBlocks = 0;
  queryDepth = 0;
  expressionDepth = 0;
  expressionParts = 0;
  /** How many of the query blocks that are being bound have hints for their placement. */
  placedBlocks = 0;
  /** In lower case, wherever they are in sight. Most names of tables are not among them, and so need no search. */
  readonly commonTableNames = new Set<string>();
  readonly usedCommonTables = new Set<CommonTable>();
  /** Those that are called, by the names that their calls have. */
  readonly userFunctions = new Map<string, UserFunction>();

  constructor(readonly options: BindOptions) {}

  newColumn(name: string, type: SqlType): ColumnRef {
    return { kind: "column", id: this.nextColumnId++, name, type };
  }
}

/** What names mean at some place in a statement. */
export interface Environment {
  readonly binding: Binding;
  /** Where unqualified table names are looked up. */
  readonly database: string;
  /** By `fileKey`. */
  readonly files: ReadonlyMap<string, ConnectorTable>;
  /** The latest WITH query in sight. Its own environment leads to the ones before it. */
  readonly commonTable: VisibleCommonTable | null;
  /** The clause of an enclosing query whose columns a subquery may read. */
  readonly outer: Clause | null;
}

export interface VisibleCommonTable {
  readonly definition: CommonTable;
  readonly environment: Environment;
}

/** Gives a position to errors from the layers below, which know none. */
export function blaming<Result>(position: Position, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw positioned(error, position);
  }
}

export function positioned(error: unknown, position: Position): unknown {
  return error instanceof SqlError && error.position === undefined ? new SqlError(error.message, position) : error;
}
