import { type Position, SqlError } from "../../common/errors.js";
import type { Expr } from "../../expr/expr.js";
import { checkLimit } from "../limits.js";
import type { LogicalPlan } from "../logical-plan.js";
import type { Environment } from "./environment.js";
import type { Grouping } from "./grouping.js";
import type { Windows } from "./over.js";
import type { PatternLookups } from "./pattern-lookups.js";
import { Scope } from "./scope.js";
import type { SelectList } from "./select-list.js";

/** Where an expression stands: what it may use, and what it has needed so far. */
export interface Clause {
  /** Completes "… is not allowed in …". */
  readonly name: string;
  readonly environment: Environment;
  readonly scope: Scope;
  /** Set in the clauses that come after grouping, where aggregates are allowed. */
  readonly grouping?: Grouping;
  /** Set where OVER is allowed. */
  readonly windows?: Windows;
  /** Set in MEASURES and DEFINE, where some calls look at the rows of a match. */
  readonly lookups?: PatternLookups;
  /** Set where the names of the select list can be used. */
  readonly aliases?: { readonly list: SelectList; readonly hideColumns: boolean };
  /** What must be added to the plan before the clause's expressions can be evaluated. `null` if nothing may be. */
  readonly steps: Step[] | null;
  /** Every use of the scope, by the clause or by its subqueries. */
  readonly reads: Read[];
}

export interface Step {
  /** Besides the columns of earlier steps, it needs only what these read. */
  readonly needs: readonly Expr[];
  addTo(input: LogicalPlan): LogicalPlan;
}

export interface Read {
  readonly name: string;
  readonly expr: Expr;
  readonly position: Position;
}

type Abilities = Partial<Pick<Clause, "grouping" | "windows" | "lookups" | "aliases" | "steps">>;

export function newClause(name: string, environment: Environment, scope: Scope, abilities: Abilities = {}): Clause {
  return { name, environment, scope, steps: [], reads: [], ...abilities };
}

/** For expressions that must have a value before any row is read. */
export function constantClause(name: string, environment: Environment): Clause {
  return newClause(name, { ...environment, outer: null }, new Scope([]), { steps: null });
}

export function notAllowed(what: string, clause: Clause, position: Position): SqlError {
  return new SqlError(`${what} is not allowed in ${clause.name}.`, position);
}

export function addStep(clause: Clause, step: Step, position: Position): void {
  if (clause.steps === null) throw notAllowed("A subquery", clause, position);
  checkLimit("clauseSteps", clause.steps.push(step), position);
}

export function withSteps(input: LogicalPlan, steps: readonly Step[] | null): LogicalPlan {
  return (steps ?? []).reduce((plan, step) => step.addTo(plan), input);
}

/** Expressions are bound against the scope. This restates one in terms of the groups, if the clause sees groups. */
export function settle(expr: Expr, clause: Clause): Expr {
  return clause.grouping?.restate(expr, clause.reads) ?? expr;
}

/** The clause itself, then those of the enclosing queries. */
export function levelsOf(clause: Clause): Clause[] {
  const levels: Clause[] = [];
  for (let level: Clause | null = clause; level !== null; level = level.environment.outer) levels.push(level);
  return levels;
}
