import { required } from "../../common/assert.js";
import { scaleOf, storageOf } from "../../data/types.js";
import type { Call, Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import { withoutWidening } from "../conditions.js";
import { type ColumnEstimate, type Estimate, estimateOf, exprEstimate } from "./estimate.js";

/** The fractions assumed where statistics say nothing. */
const GUESS = { equality: 0.02, pattern: 0.05, range: 0.35, isNull: 0.02, other: 0.5 };

/** What is left of `input` after all the conditions. */
export function filtered(input: Estimate, conditions: readonly Expr[]): Estimate {
  const { fraction, columns } = applyAll(input, conditions);
  return estimateOf(input.rows * fraction, columns);
}

/** The fraction of rows for which a condition holds. */
export function selectivity(condition: Expr, input: Estimate): number {
  if (condition.kind === "literal") return condition.json === true ? 1 : 0;
  if (condition.kind === "column") return exprEstimate(condition, input).trueFraction ?? GUESS.other;
  const { name, args } = condition;
  switch (name) {
    case "AND":
      return applyAll(input, args).fraction;
    case "OR":
      return 1 - args.reduce((none, arg) => none * (1 - selectivity(arg, input)), 1);
    case "NOT":
      return 1 - selectivity(args[0], input);
    case "IS NULL":
      return exprEstimate(args[0], input).nullFraction || GUESS.isNull;
    case "=":
    case "IS NOT DISTINCT FROM":
      return Math.min(...args.map((arg) => oneValueOf(exprEstimate(arg, input))));
    case "<>":
      return 1 - selectivity({ ...condition, name: "=" }, input);
    case "IN":
      return Math.min(1, (args.length - 1) * oneValueOf(exprEstimate(args[0], input)));
    case "LIKE":
    case "SIMILAR TO":
    case "REGEXP":
      return GUESS.pattern;
    case "<":
    case "<=":
    case ">":
    case ">=":
      return rangeOf(condition, input)?.fraction ?? Math.min(GUESS.range, mostAbove(condition, input));
    default:
      return GUESS.other;
  }
}

/** Each condition narrows its column for the next, so that the two ends of a range are not taken as independent. */
function applyAll(input: Estimate, conditions: readonly Expr[]): { fraction: number; columns: Estimate["columns"] } {
  const columns = new Map(input.columns);
  const current = { rows: input.rows, columns };
  let fraction = 1;
  for (const condition of conditions) {
    const kept = selectivity(condition, current);
    fraction *= kept;
    if (condition.kind !== "call" || !condition.args.slice(1).every((arg) => arg.kind === "literal")) continue;
    const subject = condition.args.length > 1 ? withoutWidening(condition.args[0]) : undefined;
    if (subject?.kind !== "column") continue;
    const column = required(columns, subject.id);
    const [distinct, domain] = [column.distinct, column.domain].map((count) => Math.max(1, count * kept));
    columns.set(subject.id, { ...column, distinct, domain, ...rangeOf(condition, current)?.bounds });
  }
  return { fraction, columns };
}

function oneValueOf({ distinct, measured, nullFraction }: ColumnEstimate): number {
  return (1 - nullFraction) * (measured ? 1 / distinct : Math.max(1 / distinct, GUESS.equality));
}

/** Of values that are never negative, at most one in n reaches n times their mean. That bounds the usual HAVING. */
function mostAbove({ name, args }: Call, input: Estimate): number {
  const { mean } = exprEstimate(args[0], input);
  const limit = limitOf(args);
  return name.startsWith(">") && mean !== undefined && limit !== undefined && limit > 0 ? mean / limit : 1;
}

/** The constant that something is compared with, in the scale of that thing's statistics. */
function limitOf([subject, other]: readonly Expr[]): number | undefined {
  const constant = constantOf(other);
  if (typeof constant !== "number") return undefined;
  return constant * 10 ** (scaleOf(withoutWidening(subject).type) - scaleOf(other.type));
}

interface Range {
  readonly fraction: number;
  readonly bounds: { readonly min: number } | { readonly max: number };
}

/** Takes the values of a column that is compared with a constant to be evenly spread. */
function rangeOf({ name, args }: Call, input: Estimate): Range | undefined {
  if (!/^[<>]=?$/.test(name)) return undefined;
  const limit = limitOf(args);
  const subject = withoutWidening(args[0]);
  const { min, max } = exprEstimate(subject, input);
  if (limit === undefined || min === undefined || max === undefined) return undefined;
  const step = storageOf(subject.type) === "exact" ? 1 : 0;
  const margin = name.endsWith("=") ? 0 : step;
  const bounds = name.startsWith("<") ? { max: Math.min(max, limit - margin) } : { min: Math.max(min, limit + margin) };
  const fraction = ((bounds.max ?? max) - (bounds.min ?? min) + step) / (max - min + step);
  return Number.isFinite(fraction) ? { fraction: Math.min(1, Math.max(0, fraction)), bounds } : undefined;
}
