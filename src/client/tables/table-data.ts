import { SqlError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import type { NullableField } from "../../functions/from-row-value.js";
import { parseScript } from "../../sql/parser/script.js";

/** A program's rows, ready to become a table here or on a cluster. */
export interface TableData {
  readonly name: string;
  /** As between the parentheses of CREATE TABLE. */
  readonly columns: string;
  /** With a column for each of `storedFields(columns)`. */
  readonly batches: readonly Batch[];
}

/** The columns that are not computed. Refuses text that is more than a list of columns. */
export function storedFields(columns: string): NullableField[] {
  let statements;
  try {
    statements = [...parseScript(`CREATE TABLE t (${columns}\n)`)].map(({ statement }) => statement);
  } catch (error) {
    throw error instanceof SqlError ? new SqlError(`In the columns '${columns}': ${error.message}`) : error;
  }
  const [table] = statements;
  const isBare = table.kind === "create-table" && table.options.length === 0 && (table.query ?? table.like) === null;
  if (!isBare || statements.length > 1 || table.partitionKeys.length > 0) {
    throw new SqlError("Expected only the table's columns.");
  }
  const keys = table.elements.flatMap((each) => (each.kind === "primary-key" ? each.columns : []));
  return table.elements.flatMap((each) => {
    if (each.kind === "metadata") throw new SqlError("A table in memory cannot have METADATA columns.");
    if (each.kind !== "physical") return [];
    const { text: name } = each.name;
    return [{ name, type: each.type, nullable: each.nullable && keys.every(({ text }) => text !== name) }];
  });
}
