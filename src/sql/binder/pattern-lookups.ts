import { SqlError } from "../../common/errors.js";
import type { SqlType } from "../../data/types.js";
import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { columnsIn, exprKey, transform } from "../../expr/walk.js";
import type { AggregateFunction } from "../../functions/definition.js";
import type { Expression, FunctionCall } from "../ast.js";
import { lookupOutput, type PatternLookup } from "../row-pattern.js";
import { type Clause, newClause, notAllowed } from "./clause.js";
import type { Environment } from "./environment.js";
import { bindCondition, bindCount, bindExpression } from "./expression.js";
import { bindPendingCall, callKey } from "./function-call.js";
import { Scope, type ScopeColumn } from "./scope.js";
import { findAggregate } from "./user-call.js";

const UNSUPPORTED = ["PREV", "NEXT", "CLASSIFIER", "MATCH_NUMBER"];
const OWN_FUNCTIONS = ["FIRST", "LAST", "RUNNING", "FINAL", "MATCH_ROWTIME"];

/** Binds MEASURES and DEFINE, and collects what they look up in the rows of a match. */
export class PatternLookups {
  private readonly scope: Scope;
  /** `A.price` and `price` are bound to stand-ins, until it is known which of the rows they mean. */
  private readonly standIns = new Map<ColumnId, { readonly variable: string | null; readonly expr: Expr }>();
  private readonly lookups = new Map<string, PatternLookup>();

  constructor(
    variables: readonly string[],
    input: Scope,
    private readonly time: ColumnRef,
    private readonly environment: Environment,
  ) {
    const columnsOf = (variable: string | null): ScopeColumn[] =>
      input.visible().map(({ name, expr }) => {
        const standIn = environment.binding.newColumn(name, expr.type);
        this.standIns.set(standIn.id, { variable, expr });
        return { name, table: variable === null ? [] : [variable], expr: standIn, merged: variable !== null };
      });
    this.scope = new Scope([null, ...variables].flatMap(columnsOf));
  }

  all(): PatternLookup[] {
    return [...this.lookups.values()];
  }

  bindMeasure(node: Expression): Expr {
    return this.ofLastRows(bindExpression(node, this.clause("MEASURES")));
  }

  bindCondition(node: Expression): Expr {
    return this.ofLastRows(bindCondition(node, this.clause("DEFINE")));
  }

  /** Gives nothing for a call that is the same here as anywhere. */
  bindCall(node: FunctionCall, clause: Clause): Expr | undefined {
    const { name, position } = node;
    if (UNSUPPORTED.includes(name)) {
      const advice = name === "PREV" ? " LAST(column, 1) reads the row before, within the match." : "";
      throw new SqlError(`${name} is not supported.${advice}`, position);
    }
    const aggregate = findAggregate(name, this.environment);
    const isNested = clause.name !== "MEASURES" && clause.name !== "DEFINE";
    if (isNested && (aggregate !== undefined || OWN_FUNCTIONS.includes(name))) throw notAllowed(name, clause, position);
    if (aggregate !== undefined) return this.bindAggregate(node, aggregate);
    if (node.distinct || node.filter !== null || node.nulls !== null) return undefined;
    if (name === "FIRST" || name === "LAST") return this.bindNavigation(node);
    if (clause.name === "DEFINE" && ["FINAL", "MATCH_ROWTIME"].includes(name)) throw notAllowed(name, clause, position);
    // With one row per match, the two are the same.
    if ((name === "RUNNING" || name === "FINAL") && node.args.length === 1) return bindExpression(node.args[0], clause);
    if (name === "MATCH_PROCTIME") return bindExpression({ ...node, name: "PROCTIME" }, clause);
    return name === "MATCH_ROWTIME" ? this.bindTime(node) : undefined;
  }

  private clause(name: string): Clause {
    return newClause(name, this.environment, this.scope, { steps: null, lookups: this });
  }

  private bindNavigation(node: FunctionCall): Expr {
    const { name, args, position } = node;
    if (args.length < 1 || args.length > 2)
      throw new SqlError(`${name} takes a value and perhaps an offset.`, position);
    const value = bindExpression(args[0], this.clause(`the argument of ${name}`));
    const offset = args.length === 1 ? 0 : bindCount(args[1], `The offset of ${name}`, this.environment);
    return this.navigate(name === "FIRST" ? "first" : "last", this.variableOf([value], node), value, offset);
  }

  private bindAggregate(node: FunctionCall, definition: AggregateFunction): Expr {
    const { type, ...bound } = bindPendingCall(node, definition, this.clause("an aggregate function"));
    const variable = this.variableOf(bound.args.concat(bound.filter ?? []), node);
    const args = bound.args.map((arg) => this.ofInput(arg));
    const call = { ...bound, args, filter: bound.filter && this.ofInput(bound.filter) };
    return this.add([variable, callKey({ ...call, type })], type, (output) => ({
      kind: "aggregate",
      variable,
      call: { ...call, output },
    }));
  }

  private bindTime({ args, position }: FunctionCall): Expr {
    const given = args.map((arg) => this.ofInput(bindExpression(arg, this.clause("MATCH_ROWTIME"))));
    if (given.length > 1 || given.some((arg) => exprKey(arg) !== exprKey(this.time))) {
      throw new SqlError("MATCH_ROWTIME takes no argument, or the first column of ORDER BY.", position);
    }
    return this.add([], this.time.type, (output) => ({ kind: "time", variable: null, output }));
  }

  /** Outside any lookup, a column means its value in the variable's last row. */
  private ofLastRows(expr: Expr): Expr {
    return transform(expr, (part) => {
      const standIn = part.kind === "column" ? this.standIns.get(part.id) : undefined;
      return standIn === undefined ? part : this.navigate("last", standIn.variable, part, 0);
    });
  }

  private ofInput(expr: Expr): Expr {
    return transform(expr, (part) => (part.kind === "column" ? (this.standIns.get(part.id)?.expr ?? part) : part));
  }

  private variableOf(exprs: readonly Expr[], { name, position }: FunctionCall): string | null {
    const [variable = null, ...others] = new Set(columnsIn(exprs).map(({ id }) => this.standIns.get(id)?.variable));
    if (others.length > 0) throw new SqlError(`The columns inside ${name} must be of one pattern variable.`, position);
    return variable;
  }

  private navigate(kind: "first" | "last", variable: string | null, value: Expr, offset: number): ColumnRef {
    const expr = this.ofInput(value);
    const key = [variable, kind, offset, exprKey(expr)];
    return this.add(key, expr.type, (output) => ({ kind, variable, expr, offset, output }));
  }

  private add(parts: readonly unknown[], type: SqlType, make: (output: ColumnRef) => PatternLookup): ColumnRef {
    const key = JSON.stringify(parts);
    const lookup = this.lookups.get(key) ?? make(this.environment.binding.newColumn("$lookup", type));
    this.lookups.set(key, lookup);
    return lookupOutput(lookup);
  }
}
