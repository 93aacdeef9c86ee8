import { type Position, SqlError } from "../../common/errors.js";
import { typeName } from "../../data/types.js";
import { argumentOf, coerce } from "../../expr/build.js";
import type { Expr } from "../../expr/expr.js";
import { canAssign } from "../../functions/coercion.js";
import type { AggregateFunction, Argument, Signature } from "../../functions/definition.js";
import { aggregateFunction, findAggregateFunction } from "../../functions/registry.js";
import { callNameOf } from "../../functions/user/user-function.js";
import { DEFAULT_DATABASE } from "../catalog/catalog.js";
import type { CatalogFunction } from "../catalog/entry.js";
import type { Environment } from "./environment.js";

export function findUserFunction(name: string, { binding, database }: Environment): CatalogFunction | undefined {
  return binding.options.catalog.findFunction(name, database);
}

export function userFunctionNames({ binding, database }: Environment): string[] {
  return binding.options.catalog.functionsSeenFrom(database).map(({ name }) => name);
}

/** A user's or a built-in one. */
export function findAggregate(name: string, environment: Environment): AggregateFunction | undefined {
  const entry = findUserFunction(name, environment);
  if (entry === undefined) return findAggregateFunction(name);
  if (entry.definition.kind !== "aggregate") return undefined;
  return { ...aggregateFunction(use(entry, environment)), resolve: (args) => signatureOf(entry, args) };
}

/** For a table function, the call gives an ARRAY of its rows. */
export function userCall(
  entry: CatalogFunction,
  args: readonly Expr[],
  environment: Environment,
  position: Position,
): Expr {
  const signature = signatureOf(entry, args.map(argumentOf), position);
  const [name, volatile] = [use(entry, environment), !entry.definition.deterministic];
  return { kind: "call", name, args: coerce(args, signature, position), type: signature.result, position, volatile };
}

/** Notes that the job needs the function, and gives the name that its calls have. */
function use({ database, name, definition }: CatalogFunction, { binding }: Environment): string {
  const callName = callNameOf(database === null || database === DEFAULT_DATABASE ? name : `${database}.${name}`);
  binding.userFunctions.set(callName, definition);
  return callName;
}

function signatureOf({ name, definition }: CatalogFunction, args: readonly Argument[], position?: Position): Signature {
  const { parameters, result } = definition;
  if (args.length === parameters.length && args.every(({ type }, index) => canAssign(type, parameters[index]))) {
    return { parameters, result };
  }
  const [wanted, given] = [parameters, args.map(({ type }) => type)].map((types) => types.map(typeName).join(", "));
  throw new SqlError(`Function '${name}' takes (${wanted}), not (${given}).`, position);
}
