import { SqlError } from "../../../src/common/errors.js";
import { INT } from "../../../src/data/types.js";
import type { Literal } from "../../../src/expr/expr.js";
import { bindStatement } from "../../../src/sql/binder/statement.js";
import type { BindOptions, BoundStatement } from "../../../src/sql/bound-statement.js";
import { Catalog } from "../../../src/sql/catalog/catalog.js";
import { parseScript } from "../../../src/sql/parser/script.js";
import { checkPlan } from "./check-plan.js";

const anyFile: BindOptions["resolveFile"] = async (path) => ({
  name: path,
  columns: [{ name: "n", type: INT, nullable: true }],
  partitionKeys: [],
  options: { path },
});

/** Binds a script without running it, checks every plan, and gives the last statement. */
export async function bindScript(
  script: string,
  { catalog = new Catalog(), parameters = [] as Literal[], resolveFile = anyFile } = {},
): Promise<BoundStatement> {
  const context = { timeZone: "UTC", startMs: 0, warn() {} };
  let bound!: BoundStatement;
  for (const parsed of parseScript(script)) {
    bound = await bindStatement(parsed, { catalog, parameters, context, resolveFile });
    if ("query" in bound) checkPlan(bound.query);
    if ("change" in bound) catalog.apply(bound.change);
  }
  return bound;
}

export async function bindQuery(...args: Parameters<typeof bindScript>) {
  const bound = await bindScript(...args);
  if (!("query" in bound)) throw new Error("The script does not end in a query.");
  return bound.query;
}

export async function errorOf(...args: Parameters<typeof bindScript>): Promise<SqlError> {
  try {
    await bindScript(...args);
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
  throw new Error("The script was accepted.");
}
