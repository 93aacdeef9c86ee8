import { required } from "../../common/assert.js";
import { SqlError } from "../../common/errors.js";
import { didYouMean } from "../../common/nearest.js";
import { isVolatile } from "../../expr/build.js";
import type { ColumnId, ColumnRef, Expr, FrameBound, WindowCall } from "../../expr/expr.js";
import { TRUE } from "../../expr/literal.js";
import { columnsIn, exprKey } from "../../expr/walk.js";
import type { AggregateFunction, WindowFunction } from "../../functions/definition.js";
import { findWindowFunction } from "../../functions/registry.js";
import type { Expression, FunctionCall, Select, Window } from "../ast.js";
import type { LogicalPlan } from "../logical-plan.js";
import { checkDistinct, NameIndex } from "../names.js";
import { addStep, type Clause, settle, type Step } from "./clause.js";
import type { Binding } from "./environment.js";
import { bindExpression } from "./expression.js";
import { bindFrame, type PendingFrame } from "./frame.js";
import { bindPendingCall, callKey, type PendingCall } from "./function-call.js";
import { type Ordering, orderingOf, sortKeys } from "./ordering.js";
import { materialize } from "./plans.js";

type NamedWindow = Select["windows"][number];

/** The calls with OVER of one SELECT. Those that share a partitioning and an order share a plan node. */
export class Windows {
  private readonly named: NameIndex<NamedWindow>;
  private readonly steps = new Map<string, OverStep>();
  private readonly outputIds = new Set<ColumnId>();

  constructor(private readonly definitions: Select["windows"]) {
    checkDistinct(
      definitions.map(({ name }) => name),
      "window",
    );
    this.named = new NameIndex(definitions, ({ name }) => name.text);
  }

  bind(node: FunctionCall, over: Window, definition: AggregateFunction | WindowFunction, clause: Clause): ColumnRef {
    checkModifiers(node);
    const { binding } = clause.environment;
    const inner: Clause = { ...clause, name: "a window function", windows: undefined };
    const bindKey = (key: Expression): Expr => settle(bindExpression(key, inner), inner);

    const window = this.inherit(over);
    const pending = bindPendingCall(node, definition, inner);
    const partitionBy = window.partitionBy.map(bindKey);
    const order = window.orderBy.map((item) => orderingOf(bindKey(item.expression), item));
    const { frame, orderBy } = bindFrame(window.frame, order, clause.environment);

    const key = JSON.stringify([
      partitionBy.map(exprKey),
      orderBy.map((each) => ({ ...each, expr: exprKey(each.expr) })),
    ]);
    let step = this.steps.get(key);
    if (step === undefined || !this.canJoin(step, pending, clause.steps ?? [])) {
      step = new OverStep(partitionBy, orderBy, binding);
      addStep(clause, step, node.position);
      this.steps.set(key, step);
    }
    const output = step.add(pending, frame);
    this.outputIds.add(output.id);
    return output;
  }

  /** A call cannot go before a subquery that it may read, or beside another call that it reads through an alias. */
  private canJoin(step: OverStep, { args, filter }: PendingCall, steps: readonly Step[]): boolean {
    const readsCall = columnsIn([...args, filter ?? TRUE]).some(({ id }) => this.outputIds.has(id));
    return !readsCall && steps.slice(steps.indexOf(step) + 1).every((later) => later instanceof OverStep);
  }

  /** Fills in what the window takes from the named windows that it is based on. */
  private inherit(start: Window): Window {
    const seen = new Set<NamedWindow>();
    let window = start;
    for (let name = window.base; name !== null; name = window.base) {
      const found = this.named.find(name, "window");
      if (found === undefined) {
        const advice = didYouMean(
          name.text,
          this.definitions.map((each) => each.name.text),
        );
        throw new SqlError(`Unknown window '${name.text}'.${advice}`, name.position);
      }
      if (seen.has(found)) throw new SqlError(`The window '${name.text}' is based on itself.`, name.position);
      seen.add(found);
      const base = found.window;
      const repeats = window.partitionBy.length > 0 || (window.orderBy.length > 0 && base.orderBy.length > 0);
      if (repeats || (window.frame !== null && base.frame !== null)) {
        throw new SqlError(
          `A window based on '${name.text}' can only add an ORDER BY or a frame that it lacks.`,
          window.position,
        );
      }
      window = { ...base, orderBy: [...base.orderBy, ...window.orderBy], frame: window.frame ?? base.frame };
    }
    return window;
  }
}

function checkModifiers({ name, distinct, filter, nulls, position }: FunctionCall): void {
  const modifier = distinct ? "DISTINCT" : filter !== null ? "FILTER" : nulls === "ignore" ? "IGNORE NULLS" : null;
  if (modifier !== null && findWindowFunction(name) !== undefined) {
    throw new SqlError(`${modifier} is not supported for ${name}.`, position);
  }
}

class OverStep implements Step {
  readonly needs = [];
  private readonly calls = new Map<string, { call: PendingCall; frame: PendingFrame; output: ColumnRef }>();

  constructor(
    private readonly partitionBy: readonly Expr[],
    private readonly orderBy: readonly Ordering[],
    private readonly binding: Binding,
  ) {}

  add(call: PendingCall, frame: PendingFrame): ColumnRef {
    const bounds = frame.bounds.map((bound) => (bound.kind === "value" ? exprKey(bound.limit) : bound));
    const key = call.args.some(isVolatile)
      ? String(this.calls.size)
      : JSON.stringify([callKey(call), frame.unit, bounds]);
    const output = this.calls.get(key)?.output ?? this.binding.newColumn(`$${call.name.toLowerCase()}`, call.type);
    this.calls.set(key, { call, frame, output });
    return output;
  }

  addTo(input: LogicalPlan): LogicalPlan {
    const entries = [...this.calls.values()];
    const limits = entries.flatMap(({ frame }) =>
      frame.bounds.flatMap((bound) => (bound.kind === "value" ? [bound.limit] : [])),
    );
    const exprs = [...this.partitionBy, ...this.orderBy.map(({ expr }) => expr), ...limits];
    const { plan, output } = materialize(input, exprs, this.binding);
    const columnOf = new Map(exprs.map((expr, index) => [expr, output[index]]));
    const calls = entries.map(({ call: { name, args, distinct, filter }, frame, output }): WindowCall => {
      const [start, end] = frame.bounds.map((bound): FrameBound =>
        bound.kind === "value" ? { kind: "value", limit: required(columnOf, bound.limit) } : bound,
      );
      return { name, args, distinct, filter, frame: { unit: frame.unit, start, end }, output };
    });
    const partitionBy = output.slice(0, this.partitionBy.length);
    return {
      kind: "over",
      input: plan,
      partitionBy,
      orderBy: sortKeys(this.orderBy, output.slice(partitionBy.length)),
      calls,
    };
  }
}
