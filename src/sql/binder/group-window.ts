import { SqlError } from "../../common/errors.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { exprKey } from "../../expr/walk.js";
import type { Expression, FunctionCall } from "../ast.js";
import type { LogicalPlan, WindowShape } from "../logical-plan.js";
import type { Clause } from "./clause.js";
import type { Binding } from "./environment.js";
import { bindExpression } from "./expression.js";
import { materialize } from "./plans.js";
import { bindWindowShape, checkWindowTime, newWindowBounds, WINDOW_INTERVALS, windowTime } from "./window-shape.js";

export function isGroupWindow(node: Expression): node is FunctionCall & { name: "TUMBLE" | "HOP" | "SESSION" } {
  return node.kind === "function" && /^(TUMBLE|HOP|SESSION)$/.test(node.name);
}

export function isGroupWindowProperty(name: string): boolean {
  return /^(TUMBLE|HOP|SESSION)_(START|END|ROWTIME|PROCTIME)$/.test(name);
}

/** The older form of a time window: `GROUP BY TUMBLE(ts, INTERVAL '1' HOUR)`. Its bounds become two keys. */
export class GroupWindow {
  readonly bounds: readonly ColumnRef[];
  private readonly time: Expr;
  private readonly shape: WindowShape;

  constructor({ name, args, position }: FunctionCall, clause: Clause) {
    const parameters = WINDOW_INTERVALS.get(name) ?? [];
    if (args.length === 0 || args.length > parameters.length + 1) {
      throw new SqlError(`${name} takes a time column, then ${parameters.join(", ")}.`, position);
    }
    this.time = bindExpression(args[0], clause);
    checkWindowTime(this.time, name, args[0].position);
    this.shape = bindWindowShape(
      name,
      (parameter) => args[parameters.indexOf(parameter) + 1],
      clause.environment,
      position,
    );
    this.bounds = newWindowBounds(clause.environment.binding);
  }

  static bindProperty(window: GroupWindow | undefined, node: FunctionCall, clause: Clause): Expr {
    const [name, property] = node.name.split("_");
    if (window?.key() !== new GroupWindow({ ...node, name }, clause).key()) {
      throw new SqlError(`${node.name} needs a ${name} with the same arguments in GROUP BY.`, node.position);
    }
    const [start, end] = window.bounds;
    return property.endsWith("TIME") ? windowTime(end, window.time) : property === "START" ? start : end;
  }

  /** A session is formed within each combination of the other keys. */
  addTo(input: LogicalPlan, keys: readonly Expr[], binding: Binding): LogicalPlan {
    const [start, end] = this.bounds;
    const others = this.shape.kind === "session" ? keys.filter((key) => key !== start && key !== end) : [];
    const { plan, output } = materialize(input, [this.time, ...others], binding);
    const [time, ...partitionBy] = output;
    const window = this.shape.kind === "session" ? { ...this.shape, partitionBy } : this.shape;
    return { kind: "time-window", input: plan, time, window, start, end };
  }

  private key(): string {
    return JSON.stringify([exprKey(this.time), this.shape]);
  }
}
