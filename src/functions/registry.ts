import { required } from "../common/assert.js";
import { collecting } from "./aggregate/collecting.js";
import { picks } from "./aggregate/picks.js";
import { statistics } from "./aggregate/statistics.js";
import { sumFinishers, sums } from "./aggregate/sums.js";
import type { AggregateFunction, ScalarFunction, WindowFunction } from "./definition.js";
import { jsonAggregates, jsonBuilders } from "./json/builders.js";
import { jsonQueries } from "./json/queries.js";
import { arithmetic } from "./scalar/arithmetic.js";
import { casts } from "./scalar/casts.js";
import { clock } from "./scalar/clock.js";
import { collections } from "./scalar/collections.js";
import { comparisons } from "./scalar/comparisons.js";
import { constructors } from "./scalar/constructors.js";
import { encodings } from "./scalar/encodings.js";
import { hashes } from "./scalar/hashes.js";
import { logic } from "./scalar/logic.js";
import { matching } from "./scalar/matching.js";
import { math } from "./scalar/math.js";
import { formatting } from "./scalar/printf.js";
import { random } from "./scalar/random.js";
import { regexes } from "./scalar/regexes.js";
import { strings } from "./scalar/strings.js";
import { timeParts } from "./scalar/time-parts.js";
import { timeText } from "./scalar/time-text.js";
import { timeUnits } from "./scalar/time-units.js";
import { urls } from "./scalar/urls.js";
import { userAggregate } from "./user/aggregate.js";
import { userScalar } from "./user/scalar.js";
import { isUserCall } from "./user/user-function.js";
import { windowFunctions } from "./windows.js";

export { canCast } from "./scalar/conversions.js";

function byName<Definition extends { readonly name: string; readonly aliases?: readonly string[] }>(
  definitions: readonly Definition[],
): ReadonlyMap<string, Definition> {
  return new Map(definitions.flatMap((entry) => [entry.name, ...(entry.aliases ?? [])].map((name) => [name, entry])));
}

const scalars = byName<ScalarFunction>([
  ...arithmetic,
  ...casts,
  ...clock,
  ...collections,
  ...comparisons,
  ...constructors,
  ...encodings,
  ...formatting,
  ...hashes,
  ...jsonBuilders,
  ...jsonQueries,
  ...logic,
  ...matching,
  ...math,
  ...random,
  ...regexes,
  ...strings,
  ...sumFinishers,
  ...timeParts,
  ...timeText,
  ...timeUnits,
  ...urls,
]);
const aggregates = byName<AggregateFunction>([...collecting, ...jsonAggregates, ...picks, ...statistics, ...sums]);
const windows = byName<WindowFunction>(windowFunctions);

/** For a name that the engine itself supplies, in upper case, or that of a call of a user's function. */
export const scalarFunction = (name: string): ScalarFunction =>
  isUserCall(name) ? userScalar(name) : required(scalars, name);
export const aggregateFunction = (name: string): AggregateFunction =>
  isUserCall(name) ? userAggregate(name) : required(aggregates, name);
export const windowFunction = (name: string): WindowFunction => required(windows, name);

/** For a name that a user wrote, in any case. */
export const findScalarFunction = (name: string): ScalarFunction | undefined => scalars.get(name.toUpperCase());
export const findAggregateFunction = (name: string): AggregateFunction | undefined =>
  aggregates.get(name.toUpperCase());
export const findWindowFunction = (name: string): WindowFunction | undefined => windows.get(name.toUpperCase());

/** Operators that are spelled like a function's name, but that no user can call as one. */
const OPERATORS = new Set(["AND", "OR", "NOT", "IN", "LIKE", "CASE", "OVERLAPS", "NEGATE", "ITEM", "FIELD"]);

/** The names that users can call, sorted. */
export function functionNames(): string[] {
  const names = new Set([...scalars.keys(), ...aggregates.keys(), ...windows.keys()]);
  return [...names].filter((name) => /^[A-Z]\w*$/.test(name) && !OPERATORS.has(name)).sort();
}
