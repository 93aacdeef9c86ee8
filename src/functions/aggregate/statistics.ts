import { DataError } from "../../common/errors.js";
import { compareValues } from "../../data/compare.js";
import { fromDouble, rescale, toDouble } from "../../data/decimal.js";
import { add, divideRounding, divideTruncating, type Exact, multiply, subtract, wrap } from "../../data/exact.js";
import { arrayOf, bitsOf, DOUBLE, isFloating, isNumeric, scaleOf, type SqlType } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { aggregate } from "../define.js";
import type { Accumulator, AggregateFunction } from "../definition.js";
import { count, double, number, optional, type Parameter } from "../parameters.js";
import { orNullPast } from "../scalar/conversions.js";
import { averageType } from "./sums.js";

interface Spread {
  /** What is taken off the count before dividing: 1 for a sample and 0 for a population. */
  readonly correction: 0 | 1;
  readonly root: boolean;
}

/** Below this ratio, subtracting the squared sum from the sum of squares has cancelled too many digits. */
const MIN_SURVIVING_SHARE = 1e-6;

/** Uses Flink's formula, for the same digits, unless that is unreliable. Then it uses Welford's. */
export class FloatingSpread implements Accumulator {
  count = 0;
  sum = 0;
  squares = 0;
  mean = 0;
  deviations = 0;

  constructor(
    private readonly spread: Spread,
    private readonly type: SqlType,
  ) {}

  add(value: number | null): void {
    if (value === null) return;
    this.count++;
    this.sum += value;
    this.squares += value * value;
    const step = value - this.mean;
    this.mean += step / this.count;
    this.deviations += step * (value - this.mean);
  }

  result(): Value {
    const divisor = this.count - this.spread.correction;
    if (divisor <= 0) return null;
    const direct = this.squares - (this.sum * this.sum) / this.count;
    const variance = (direct > this.squares * MIN_SURVIVING_SHARE ? direct : this.deviations) / divisor;
    const result = this.spread.root ? Math.sqrt(variance) : variance;
    return this.type.kind === "FLOAT" ? Math.fround(result) : result;
  }
}

export class ExactSpread implements Accumulator {
  count = 0;
  sum: Exact = 0;
  squares: Exact = 0;

  constructor(
    private readonly spread: Spread,
    private readonly type: SqlType,
    private readonly inputScale: number,
  ) {}

  add(value: Exact | null): void {
    if (value === null) return;
    this.count++;
    this.sum = add(this.sum, value);
    this.squares = add(this.squares, multiply(value, value));
  }

  result(): Value {
    const { count, squares, type, spread } = this;
    const divisor = count - spread.correction;
    if (divisor <= 0) return null;
    const squaredSum = multiply(this.sum, this.sum);
    if (type.kind !== "DECIMAL") {
      const variance = divideTruncating(subtract(squares, divideTruncating(squaredSum, count)), divisor);
      return wrap(spread.root ? fromDouble(Math.floor(Math.sqrt(Number(variance))), 0)! : variance, bitsOf(type));
    }
    const scale = spread.root ? 2 * type.scale + 2 : type.scale;
    const deviations = rescale(subtract(multiply(squares, count), squaredSum), 0, scale);
    const variance = divideRounding(deviations, rescale(multiply(count, divisor), 0, 2 * this.inputScale));
    const result = spread.root ? fromDouble(Math.sqrt(toDouble(variance, scale)), type.scale)! : variance;
    return orNullPast(type.precision, result);
  }
}

function spreadOf(name: string, spread: Spread, aliases?: readonly string[]): AggregateFunction {
  return aggregate(
    name,
    [number],
    averageType,
    ({ args, result }) =>
      isFloating(result)
        ? () => new FloatingSpread(spread, result)
        : () => new ExactSpread(spread, result, scaleOf(args[0].type)),
    { aliases },
  );
}

type Fractions = number | null | readonly (number | null)[];

/** Interpolates between the two nearest values. */
class Percentile implements Accumulator {
  private readonly frequencies = new Map<number, number>();
  private total = 0;
  private fractions: Fractions = null;

  add(value: number | null, fractions: Fractions, frequency: Exact | null = 1): void {
    if (value === null || frequency === null || frequency <= 0) return;
    this.fractions ??= fractions;
    this.frequencies.set(value, (this.frequencies.get(value) ?? 0) + Number(frequency));
    this.total += Number(frequency);
  }

  result(): Value {
    const { fractions } = this;
    if (fractions === null) return null;
    const sorted = [...this.frequencies].sort(([a], [b]) => compareValues(a, b));
    if (typeof fractions === "number") return this.at(fractions, sorted);
    return fractions.length === 0 ? null : fractions.map((fraction) => this.at(fraction, sorted));
  }

  private at(fraction: number | null, sorted: readonly (readonly [number, number])[]): number {
    if (fraction === null || !(fraction >= 0 && fraction <= 1)) {
      throw new DataError(`The percentage of PERCENTILE must be between 0 and 1, but is ${fraction ?? "NULL"}.`);
    }
    const rank = fraction * (this.total - 1) + 1;
    const [below, above] = [Math.floor(rank), Math.ceil(rank)];
    const [lower, upper] = [below, above].map((wanted) => {
      let seen = 0;
      return sorted.find(([, frequency]) => (seen += frequency) >= wanted)![0];
    });
    return lower === upper ? lower : (above - rank) * lower + (rank - below) * upper;
  }
}

const percentages: Parameter = {
  label: "number or array of numbers",
  accept: (arg) => (arg.type.kind === "ARRAY" && isNumeric(arg.type.element) ? arrayOf(DOUBLE) : double.accept(arg)),
};

export const statistics: readonly AggregateFunction[] = [
  spreadOf("VAR_POP", { correction: 0, root: false }),
  spreadOf("VAR_SAMP", { correction: 1, root: false }, ["VARIANCE"]),
  spreadOf("STDDEV_POP", { correction: 0, root: true }),
  spreadOf("STDDEV_SAMP", { correction: 1, root: true }, ["STDDEV"]),
  aggregate(
    "PERCENTILE",
    [double, percentages, optional(count)],
    (types) => types[1],
    () => () => new Percentile(),
  ),
];
