import { add, divideRounding, divideTruncating, type Exact, remainder, subtract, wrap } from "../../data/exact.js";
import { rescale } from "../../data/decimal.js";
import { BIGINT, bitsOf, decimal, DOUBLE, isFloating, MAX_PRECISION, scaleOf, type SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { aggregate, prepared, scalar } from "../define.js";
import type { Accumulator, AggregateFunction, FunctionContext, ScalarFunction, TypedCall } from "../definition.js";
import { anything, integer, number, repeated, typeWitness } from "../parameters.js";
import { orNullPast } from "../scalar/conversions.js";

/** Goes from the unwrapped sum of one or more values, and their count, to a result. */
type Finish = (sum: Exact, count: number) => Value;

export function finishSum(type: SqlType, context: FunctionContext): (sum: Exact) => Value {
  if (type.kind === "DOUBLE") return (sum) => sum;
  if (type.kind === "FLOAT") return (sum) => Math.fround(sum as number);
  if (type.kind === "DECIMAL") return (sum) => orNullPast(type.precision, sum);
  const wider = type.kind === "BIGINT" ? "DECIMAL(38, 0)" : "BIGINT";
  const warning = `A SUM of ${type.kind} values overflowed and wrapped around. Use SUM(CAST(x AS ${wider})) for the true sum.`;
  return wrapping(type, warning, context);
}

function wrapping(type: SqlType, warning: string, context: FunctionContext): (sum: Exact) => Exact {
  const bits = bitsOf(type);
  return (sum) => {
    const wrapped = wrap(sum, bits);
    if (wrapped !== sum) context.warn(warning);
    return wrapped;
  };
}

export function finishAverage(sumScale: number, type: SqlType, context: FunctionContext): Finish {
  if (type.kind === "DOUBLE") return (sum, count) => (sum as number) / count;
  if (type.kind === "FLOAT") return (sum, count) => Math.fround((sum as number) / count);
  if (type.kind === "DECIMAL") {
    return (sum, count) => orNullPast(type.precision, divideRounding(rescale(sum, sumScale, type.scale), count));
  }
  const overflow = "The sum in an AVG of BIGINT values wrapped around. Use AVG(CAST(x AS DECIMAL(38, 0))) instead.";
  const truncation = `An AVG of ${type.kind} values dropped its fraction. Use AVG(CAST(x AS DOUBLE)) to keep it.`;
  const toBigint = wrapping(BIGINT, overflow, context);
  return (sum, count) => {
    const total = toBigint(sum);
    if (remainder(sum, count) !== 0) context.warn(truncation);
    return divideTruncating(total, count);
  };
}

class Sum implements Accumulator {
  protected sum: Exact = 0;
  protected count = 0;

  constructor(
    private readonly floating: boolean,
    private readonly finish: Finish,
    private readonly ofNothing: Value,
  ) {}

  add(value: Exact | null): void {
    if (value === null) return;
    this.sum = this.floating ? (this.sum as number) + (value as number) : add(this.sum, value);
    this.count++;
  }

  result(): Value {
    return this.count === 0 ? this.ofNothing : this.finish(this.sum, this.count);
  }
}

class ExactSum extends Sum {
  remove(value: Exact | null): void {
    if (value === null) return;
    this.sum = subtract(this.sum, value);
    this.count--;
  }
}

function summing(call: TypedCall, finish: Finish, ofNothing: Value = null): () => Accumulator {
  const floating = isFloating(call.result);
  return () => new (floating ? Sum : ExactSum)(floating, finish, ofNothing);
}

class Count implements Accumulator {
  private count = 0;

  add(...values: Value[]): void {
    if (!values.includes(null)) this.count++;
  }

  remove(...values: Value[]): void {
    if (!values.includes(null)) this.count--;
  }

  result(): Value {
    return this.count;
  }
}

const sumType = ([type]: readonly SqlType[]): SqlType =>
  type.kind === "DECIMAL" ? decimal(MAX_PRECISION, type.scale) : type;

const unwrappedSumType = ([type]: readonly SqlType[]): SqlType =>
  isFloating(type) ? DOUBLE : decimal(MAX_PRECISION, scaleOf(type));

export const averageType = ([type]: readonly SqlType[]): SqlType =>
  type.kind === "DECIMAL" ? decimal(MAX_PRECISION, Math.max(type.scale, 6)) : type;

export const sums: readonly AggregateFunction[] = [
  aggregate("COUNT", [repeated(anything)], BIGINT, () => () => new Count()),
  aggregate("SUM", [number], sumType, (call, context) => summing(call, finishSum(call.result, context))),
  aggregate("SUM0", [number], sumType, (call, context) => summing(call, finishSum(call.result, context), 0), {
    aliases: ["$SUM0"],
  }),
  aggregate("$SUM", [number], unwrappedSumType, (call, context) => summing(call, finishSum(call.result, context))),
  aggregate("AVG", [number], averageType, (call, context) =>
    summing(call, finishAverage(scaleOf(call.args[0].type), call.result, context)),
  ),
];

/** What `$SUM` gives for a sum of more than 38 digits. Were it NULL, the next stage would skip it and add up the rest. */
export const OVERFLOWED_SUM = 10n ** BigInt(MAX_PRECISION);

/** The planner splits SUM and AVG into `$SUM` and COUNT, which can be added up in stages, and one of these. */
export const sumFinishers: readonly ScalarFunction[] = [
  scalar(
    "$FINISH_SUM",
    [number, typeWitness],
    (types) => types[1],
    prepared(({ result }, context) => {
      const finish = finishSum(result, context);
      return (sum: Exact | null) => (sum === null ? null : finish(sum));
    }),
    { acceptsNulls: true },
  ),
  scalar(
    "$FINISH_AVG",
    [number, integer, typeWitness],
    (types) => types[2],
    prepared(({ args, result }, context) => {
      const finish = finishAverage(scaleOf(args[0].type), result, context);
      return (sum: Exact | null, count: number | null) =>
        sum === null || sum === OVERFLOWED_SUM || !count ? null : finish(sum, count);
    }),
    { acceptsNulls: true },
  ),
];
