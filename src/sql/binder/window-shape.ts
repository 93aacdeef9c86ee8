import { type Position, SqlError } from "../../common/errors.js";
import { INTERVAL_DAY_TIME, isTimestamp, timestamp, typeName } from "../../data/types.js";
import { call, cast } from "../../expr/build.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import { literal } from "../../expr/literal.js";
import type { Expression } from "../ast.js";
import type { WindowShape } from "../logical-plan.js";
import type { Binding, Environment } from "./environment.js";
import { bindFolded } from "./expression.js";

/** The intervals that each kind of window takes, in order. OFFSET may be left out. */
export const WINDOW_INTERVALS: ReadonlyMap<string, readonly string[]> = new Map([
  ["TUMBLE", ["SIZE", "OFFSET"]],
  ["HOP", ["SLIDE", "SIZE", "OFFSET"]],
  ["CUMULATE", ["STEP", "SIZE", "OFFSET"]],
  ["SESSION", ["GAP"]],
]);

/** A SESSION comes back without its partitioning. */
export function bindWindowShape(
  name: string,
  intervalFor: (parameter: string) => Expression | undefined,
  environment: Environment,
  position: Position,
): WindowShape {
  const ms = (parameter: string): number => {
    const node = intervalFor(parameter);
    if (node !== undefined) return bindLength(node, name, parameter, environment);
    if (parameter === "OFFSET") return 0;
    throw new SqlError(`${name} needs an interval for its ${parameter}.`, position);
  };
  if (name === "SESSION") return { kind: "session", gapMs: ms("GAP"), partitionBy: [] };
  if (name === "TUMBLE") return { kind: "tumble", sizeMs: ms("SIZE"), offsetMs: ms("OFFSET") };
  if (name === "HOP") return { kind: "hop", slideMs: ms("SLIDE"), sizeMs: ms("SIZE"), offsetMs: ms("OFFSET") };
  const [stepMs, sizeMs] = [ms("STEP"), ms("SIZE")];
  if (sizeMs % stepMs !== 0) throw new SqlError("The SIZE of CUMULATE must be a multiple of its STEP.", position);
  return { kind: "cumulate", stepMs, sizeMs, offsetMs: ms("OFFSET") };
}

export function bindLength(node: Expression, name: string, parameter: string, environment: Environment): number {
  const what = `The ${parameter} of ${name}`;
  const { type, json } = bindFolded(node, `the ${parameter} of ${name}`, environment);
  const isOffset = parameter === "OFFSET";
  if (typeof json !== "number" || !(type.kind === "INTERVAL_DAY_TIME" || (isOffset && type.kind === "TIME"))) {
    throw new SqlError(`${what} must be an interval of days, hours, minutes or seconds.`, node.position);
  }
  if (json <= 0 && !isOffset) throw new SqlError(`${what} must be positive.`, node.position);
  return json;
}

export function checkWindowTime(time: Expr, name: string, position: Position): void {
  if (!isTimestamp(time.type)) {
    throw new SqlError(
      `${name} needs a TIMESTAMP or TIMESTAMP_LTZ column, but this is ${typeName(time.type)}.`,
      position,
    );
  }
}

export function newWindowBounds(binding: Binding): [start: ColumnRef, end: ColumnRef] {
  return [binding.newColumn("window_start", timestamp(3)), binding.newColumn("window_end", timestamp(3))];
}

/** The window's last millisecond, as the kind of timestamp that the window is over. */
export function windowTime(end: ColumnRef, time: Expr): Expr {
  const kind = time.type.kind === "TIMESTAMP_LTZ" ? "TIMESTAMP_LTZ" : "TIMESTAMP";
  return cast(call("-", [end, literal(INTERVAL_DAY_TIME, 1)]), { kind, precision: 3 });
}
