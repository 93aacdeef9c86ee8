import { fileURLToPath } from "node:url";
import { DataError, messageOf, SqlError } from "../../common/errors.js";
import { asSentence } from "../../common/sentences.js";
import { toRowValue } from "../../data/to-row-value.js";
import type { SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import type { FunctionContext } from "../definition.js";
import { shown, toValue } from "../from-row-value.js";
import { functionNameOf, type UserFunction } from "./user-function.js";

/** A function's export, with the conversions and the errors that all calls into it share. */
export class UserCode<Exported> {
  private constructor(
    private readonly name: string,
    readonly declared: UserFunction,
    readonly exported: Exported,
  ) {}

  /** Gives nothing outside a slot, as only slots load modules. So planning never runs a user's code. */
  static of<Exported>(callName: string, context: FunctionContext): UserCode<Exported> | undefined {
    const exported = context.userExports?.get(callName);
    if (exported === undefined) return undefined;
    const [name, declared] = [functionNameOf(callName), context.userFunctions![callName]];
    if (!(exported instanceof Error)) return new UserCode(name, declared, exported as Exported);
    throw new SqlError(`Function '${name}' cannot be loaded from ${declared.module.path}: ${exported.message}.`);
  }

  /** Gives null if the function is not to be called with these. */
  argumentsOf(values: readonly Value[]): never[] | null {
    const { acceptsNulls, parameters } = this.declared;
    if (!acceptsNulls && values.includes(null)) return null;
    return values.map((value, index) => toRowValue(value, parameters[index])) as never[];
  }

  /** A failure is a `DataError`, and so is not retried: the same row would only fail again. */
  run<Result>(action: () => Result): Result {
    let result: Result;
    try {
      result = action();
    } catch (error) {
      const what = error instanceof Error ? `${String(error)}${placeOf(error)}` : `it threw ${shown(error)}`;
      throw this.failure(`failed: ${what}`);
    }
    if (!(result instanceof Promise)) return result;
    // Unhandled, its rejection would kill the thread.
    result.catch(() => undefined);
    throw this.failure("returned a promise, but functions cannot be async");
  }

  valueOf(returned: unknown, type: SqlType = this.declared.result): Value {
    try {
      return toValue(returned, type);
    } catch (error) {
      throw this.failure(`returned a wrong value: ${messageOf(error)}`);
    }
  }

  failure(predicate: string): DataError {
    return new DataError(`Function '${this.name}' ${asSentence(predicate)}`);
  }
}

/** The innermost line of a file in the error's stack. */
function placeOf({ stack }: Error): string {
  const found = /^ +at .*?(file:[^?\n]+?)(?:\?version=\w+)?:(\d+):\d+\)?$/m.exec(stack ?? "");
  return found === null ? "" : ` (${fileURLToPath(found[1])}:${found[2]})`;
}
