import { SqlError } from "../../common/errors.js";
import { exact } from "../../data/exact.js";
import { BIGINT, INT } from "../../data/types.js";
import { call, isVolatile } from "../../expr/build.js";
import type { AggregateCall, ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import { columnsIn, exprKey } from "../../expr/walk.js";
import type { Expression, FunctionCall, GroupBy } from "../ast.js";
import { checkLimit } from "../limits.js";
import type { LogicalPlan } from "../logical-plan.js";
import { outputsOf } from "../plan-structure.js";
import { type Clause, newClause, type Read, withSteps } from "./clause.js";
import type { Binding, Environment } from "./environment.js";
import { aggregateSets } from "./expand-aggregate.js";
import { bindExpression } from "./expression.js";
import { callKey, type PendingCall } from "./function-call.js";
import { GroupWindow, isGroupWindow } from "./group-window.js";
import { expandGroupingSets, type GroupingSet } from "./grouping-sets.js";
import { extend, labelOf, oneRow, replaceParts } from "./plans.js";
import type { Scope } from "./scope.js";
import type { SelectList } from "./select-list.js";

const MAX_GROUPING_ARGUMENTS = 63;

/** The GROUP BY and the aggregates of one SELECT. Aggregates are collected while the later clauses are bound. */
export class Grouping {
  /** Where the arguments of aggregates are bound. */
  readonly argumentClause: Clause;
  private readonly keyClause: Clause;
  private readonly binding: Binding;
  /** The columns that exist only before grouping, unless they are keys. */
  private readonly inputIds: ReadonlySet<ColumnId>;
  private readonly keys: Expr[] = [];
  private readonly keyIndexes = new Map<string, number>();
  private readonly keyColumns: readonly ColumnRef[];
  private readonly replacements: ReadonlyMap<string, Expr>;
  private readonly sets: readonly GroupingSet[];
  /** Tells the grouping sets apart, if there are several. */
  private readonly setColumn: ColumnRef | null;
  private readonly aggregates = new Map<string, AggregateCall>();
  private window: GroupWindow | undefined;

  constructor(
    private readonly groupBy: GroupBy | null,
    private readonly list: SelectList,
    scope: Scope,
    environment: Environment,
  ) {
    this.binding = environment.binding;
    this.keyClause = newClause("GROUP BY", environment, scope, { aliases: { list, hideColumns: false } });
    this.argumentClause = newClause("another aggregate function", environment, scope);
    this.sets = groupBy === null ? [[]] : expandGroupingSets(groupBy, (node) => this.addKeys(node));
    if (groupBy !== null && this.sets.length > 1) {
      // Each set has a value or a NULL for every key.
      this.binding.expressionParts += this.sets.length * this.keys.length;
      checkLimit("statementSize", this.binding.expressionParts, groupBy.position);
    }
    const inputs = [...scope.columns.map(({ expr }) => expr), ...(this.window?.bounds ?? [])];
    const stepResults = outputsOf(withSteps(oneRow(), this.keyClause.steps));
    this.inputIds = new Set(columnsIn([...inputs, ...stepResults]).map(({ id }) => id));
    this.setColumn = this.sets.length > 1 ? this.binding.newColumn("$set", INT) : null;
    this.keyColumns = this.keys.map((key) =>
      key.kind === "column" && this.setColumn === null && this.inputIds.has(key.id)
        ? key
        : this.binding.newColumn(labelOf(key), key.type),
    );
    this.replacements = new Map(this.keys.map((key, index) => [exprKey(key), this.keyColumns[index]]));
  }

  /** Replaces keys with the columns that hold them. `reads` say where the expression's columns were named. */
  restate(expr: Expr, reads: readonly Read[]): Expr {
    if (this.groupBy === null) return expr;
    const restated = replaceParts(expr, this.replacements);
    const stray = columnsIn([restated]).find(
      (column) => this.inputIds.has(column.id) && !this.replacements.has(exprKey(column)),
    );
    if (stray === undefined) return restated;
    const isStray = ({ expr: read }: Read): boolean => columnsIn([read]).some(({ id }) => id === stray.id);
    // Without a read of its own, the column came from an item that GROUP BY named inside a larger key.
    throw ungrouped(reads.findLast(isStray) ?? { name: stray.name, position: this.groupBy.position });
  }

  /** A whole item of the select list can match a key even if it is a literal. */
  restateItem(expr: Expr, reads: readonly Read[]): Expr {
    return this.replacements.get(exprKey(expr)) ?? this.restate(expr, reads);
  }

  aggregate(pending: PendingCall): ColumnRef {
    const { type, ...aggregate } = pending;
    const key = pending.args.some(isVolatile) ? String(this.aggregates.size) : callKey(pending);
    const output = this.aggregates.get(key)?.output ?? this.binding.newColumn(`$${pending.name.toLowerCase()}`, type);
    this.aggregates.set(key, { ...aggregate, output });
    return output;
  }

  /** GROUPING and GROUPING_ID have a bit for each key that the row's set lacks. GROUP_ID numbers repeats of a set. */
  bindGroupingFunction({ name, args, position }: FunctionCall): Expr {
    if (this.groupBy === null) throw new SqlError(`${name} needs a GROUP BY clause.`, position);
    const [min, max] = name === "GROUP_ID" ? [0, 0] : [1, MAX_GROUPING_ARGUMENTS];
    if (args.length < min || args.length > max) {
      throw new SqlError(`${name} takes ${max === 0 ? "no" : `from ${min} to ${max}`} arguments.`, position);
    }
    const indexes = args.map((arg) => {
      const index = this.keyIndexes.get(exprKey(bindExpression(arg, this.keyClause)));
      if (index === undefined) throw new SqlError(`An argument of ${name} must be a key of GROUP BY.`, arg.position);
      return index;
    });
    const spellings = this.sets.map((set) => set.join());
    const values = this.sets.map((set, number) =>
      name === "GROUP_ID"
        ? spellings.slice(0, number).filter((earlier) => earlier === spellings[number]).length
        : exact(indexes.reduce((bits, index) => bits * 2n + (set.includes(index) ? 0n : 1n), 0n)),
    );
    const results = values.map((value) => literal(BIGINT, value));
    if (this.setColumn === null) return results[0];
    return call("ITEM", [call("ARRAY", results), this.setColumn]);
  }

  /** TUMBLE_START and its kin. */
  bindWindowProperty(node: FunctionCall): Expr {
    return replaceParts(GroupWindow.bindProperty(this.window, node, this.keyClause), this.replacements);
  }

  /** `later` are the clauses that were bound with this grouping. A query that groups nothing keeps its plan. */
  addTo(input: LogicalPlan, later: readonly Clause[], hasHaving: boolean): LogicalPlan {
    if (this.groupBy === null) {
      if (this.aggregates.size === 0 && !hasHaving) return input;
      const [stray] = later.flatMap(({ reads }) => reads);
      if (stray !== undefined) throw ungrouped(stray);
    }
    const { keys, keyColumns, sets, setColumn, binding } = this;
    const aggregates = [...this.aggregates.values()];
    let plan = withSteps(withSteps(input, this.keyClause.steps), this.argumentClause.steps);
    plan = this.window?.addTo(plan, keys, binding) ?? plan;
    if (setColumn !== null) return aggregateSets(plan, { keys, keyColumns, sets, setColumn, aggregates }, binding);
    const computed = keys
      .map((expr, index) => ({ output: keyColumns[index], expr }))
      .filter(({ output, expr }) => output !== expr);
    return { kind: "aggregate", input: extend(plan, computed), keys: keyColumns, aggregates };
  }

  private addKeys(node: Expression): number[] {
    if (!isGroupWindow(node)) {
      return [this.addKey(this.list.bindGroupingOrdinal(node, this.keyClause) ?? bindExpression(node, this.keyClause))];
    }
    if (this.window !== undefined) throw new SqlError("GROUP BY can have only one time window.", node.position);
    this.window = new GroupWindow(node, this.keyClause);
    return this.window.bounds.map((bound) => this.addKey(bound));
  }

  private addKey(key: Expr): number {
    const index = this.keyIndexes.get(exprKey(key)) ?? this.keys.push(key) - 1;
    this.keyIndexes.set(exprKey(key), index);
    return index;
  }
}

function ungrouped({ name, position }: Omit<Read, "expr">): SqlError {
  return new SqlError(`The column '${name}' must be in GROUP BY or inside an aggregate function.`, position);
}
