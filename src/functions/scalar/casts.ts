import { DataError, SqlError } from "../../common/errors.js";
import { typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { prepared, scalar } from "../define.js";
import type { FunctionContext, ScalarFunction, TypedCall } from "../definition.js";
import { anything } from "../parameters.js";
import { likeFirst } from "../typing.js";
import { type Conversion, conversion } from "./conversions.js";

function strictly({ args: [{ type }], result }: TypedCall, { timeZone }: FunctionContext): Conversion {
  const convert = conversion(type, result, timeZone);
  if (!convert) throw new SqlError(`Cannot cast ${typeName(type)} to ${typeName(result)}.`);
  return convert;
}

function leniently(call: TypedCall, context: FunctionContext): Conversion {
  const convert = strictly(call, context);
  return (value: Value) => {
    // Failures may be the common case here, and collecting a stack is most of what one costs.
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    try {
      return convert(value as never);
    } catch (error) {
      if (error instanceof DataError) return null;
      throw error;
    } finally {
      Error.stackTraceLimit = stackTraceLimit;
    }
  };
}

/** The target of a cast is the type of the call, which its maker sets. */
export const casts: readonly ScalarFunction[] = [
  scalar("CAST", [anything], likeFirst, prepared(strictly), { usage: "CAST(value AS type)" }),
  scalar("TRY_CAST", [anything], likeFirst, prepared(leniently), { usage: "TRY_CAST(value AS type)" }),
];
