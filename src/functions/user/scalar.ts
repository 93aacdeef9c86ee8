import { assert } from "../../common/assert.js";
import { withCommas } from "../../common/counted.js";
import { DataError } from "../../common/errors.js";
import { itemTypeOf, type RowType } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import type { ScalarFunction } from "../definition.js";
import { isRecord, shown } from "../from-row-value.js";
import type * as contract from "./contract.js";
import { UserCode } from "./user-code.js";
import { functionNameOf } from "./user-function.js";

/** The rows of one call are held in memory, and a generator may never end. */
const MAX_ROWS = 1_000_000;

/** A user's scalar function, or a table function as one that gives an ARRAY of its rows. */
export function userScalar(name: string): ScalarFunction {
  return {
    name,
    acceptsNulls: true,
    resolve: () => assert(false, "the binder types the calls of a user's function") as never,
    implement(_, context) {
      const code = UserCode.of<contract.ScalarFunction & contract.TableFunction>(name, context);
      if (code === undefined) return () => refuseToFold(name);
      return (...values: Value[]) => {
        const args = code.argumentsOf(values);
        if (args === null) return null;
        if (code.declared.kind === "table") return rowsOf(code, args);
        return code.valueOf(code.run(() => code.exported.evaluate(...args)));
      };
    },
  };
}

/** Folding and file pruning leave to the rows whatever fails in this way. */
function refuseToFold(name: string): never {
  throw new DataError(`Function '${functionNameOf(name)}' cannot give a value that is needed before the job runs.`);
}

function rowsOf(code: UserCode<contract.TableFunction>, args: never[]): Value {
  const given: unknown = code.run(() => code.exported.rows(...args));
  if (typeof given !== "object" || given === null || !(Symbol.iterator in given)) {
    throw code.failure(`returned ${shown(given)}, not an array or another iterable of rows`);
  }
  const type = itemTypeOf(code.declared.result) as RowType;
  const iterator = code.run(() => (given as Iterable<unknown>)[Symbol.iterator]());
  const next = (): IteratorResult<unknown> => iterator.next();
  const rows: Value[] = [];
  for (let item = code.run(next); item.done !== true; item = code.run(next)) {
    if (!isRecord(item.value)) {
      const keys = type.fields.map((field) => field.name).join(", ");
      throw code.failure(`gave the row ${shown(item.value)}, not an object such as { ${keys} }`);
    }
    if (rows.push(code.valueOf(item.value, type)) > MAX_ROWS) {
      throw code.failure(`gave more than ${withCommas(MAX_ROWS)} rows in one call`);
    }
  }
  return rows;
}
