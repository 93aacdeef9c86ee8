import { SqlError } from "../../common/errors.js";
import { BIGINT, decimal, isInteger, isNumeric, type SqlType } from "../../data/types.js";
import { call, cast } from "../../expr/build.js";
import type { Expr, Frame, FrameBound } from "../../expr/expr.js";
import { commonType } from "../../functions/coercion.js";
import type { WindowBound, WindowFrame } from "../ast.js";
import { blaming, type Environment } from "./environment.js";
import { bindCount, bindFolded } from "./expression.js";
import type { Ordering } from "./ordering.js";

/** A frame whose RANGE limits are not in columns yet. */
export interface PendingFrame {
  readonly unit: Frame["unit"];
  readonly bounds: readonly (
    Exclude<FrameBound, { kind: "value" }> | { readonly kind: "value"; readonly limit: Expr }
  )[];
}

/** Also gives the ordering back, since a RANGE frame may need its key in a wider type. */
export function bindFrame(
  node: WindowFrame | null,
  orderBy: readonly Ordering[],
  environment: Environment,
): { frame: PendingFrame; orderBy: readonly Ordering[] } {
  if (node === null) {
    const end = orderBy.length === 0 ? "unbounded" : "current";
    return { frame: { unit: "range", bounds: [{ kind: "unbounded" }, { kind: end }] }, orderBy };
  }
  checkSides(node);
  if (node.unit === "range" && (node.start.distance ?? node.end.distance) !== null) orderBy = orderBy.map(unwrapped);
  const bounds = [node.start, node.end].map((bound): PendingFrame["bounds"][number] => {
    if (bound.distance === null) return { kind: bound.side === "current" ? "current" : "unbounded" };
    if (node.unit === "range") return { kind: "value", limit: bindLimit(bound, bound.distance, orderBy, environment) };
    const rows = bindCount(bound.distance, "A ROWS frame", environment);
    return { kind: "offset", rows: bound.side === "preceding" ? 0 - rows : rows };
  });
  const limitTypes = bounds.flatMap((bound) => (bound.kind === "value" ? [bound.limit.type] : []));
  if (limitTypes.length === 0) return { frame: { unit: node.unit, bounds }, orderBy };

  const [key] = orderBy;
  const type = commonType([key.expr.type, ...limitTypes]) ?? key.expr.type;
  const converted = bounds.map((bound) =>
    bound.kind === "value" ? { ...bound, limit: cast(bound.limit, type) } : bound,
  );
  return { frame: { unit: "range", bounds: converted }, orderBy: [{ ...key, expr: cast(key.expr, type) }] };
}

/** Arithmetic on a TIME wraps around at midnight, so distances are measured on the first day of 1970. */
function unwrapped(ordering: Ordering): Ordering {
  const { expr } = ordering;
  return expr.type.kind === "TIME" ? { ...ordering, expr: cast(expr, { kind: "TIMESTAMP", precision: 3 }) } : ordering;
}

function checkSides({ start, end, position }: WindowFrame): void {
  const sides = ["preceding", "current", "following"];
  const isUnbounded = (bound: WindowBound, side: string): boolean => bound.side === side && bound.distance === null;
  if (
    sides.indexOf(start.side) > sides.indexOf(end.side) ||
    isUnbounded(start, "following") ||
    isUnbounded(end, "preceding")
  ) {
    throw new SqlError("This frame starts after it ends.", position);
  }
}

function bindLimit(
  { side, position }: WindowBound,
  distanceNode: NonNullable<WindowBound["distance"]>,
  orderBy: readonly Ordering[],
  environment: Environment,
): Expr {
  if (orderBy.length !== 1)
    throw new SqlError("A RANGE frame with a distance needs exactly one ORDER BY key.", position);
  const [{ expr: key, descending }] = orderBy;
  const distance = bindFolded(distanceNode, "a RANGE frame", environment);
  const isMeasure = isNumeric(key.type) ? isNumeric(distance.type) : distance.type.kind.startsWith("INTERVAL");
  if (!isMeasure || distance.json === null || !(Number(distance.json) >= 0)) {
    const wanted = isNumeric(key.type) ? "a number" : "an interval";
    throw new SqlError(`The distance in this RANGE frame must be ${wanted} that is not negative.`, position);
  }
  const operator = (side === "preceding") === descending ? "+" : "-";
  return blaming(position, () => call(operator, [cast(key, roomyType(key.type, distance.type)), distance], position));
}

/** A type in which adding the distance neither wraps around nor loses a part of a day. */
function roomyType(key: SqlType, distance: SqlType): SqlType {
  if (isInteger(key)) return key.kind === "BIGINT" || distance.kind === "BIGINT" ? decimal(19, 0) : BIGINT;
  return key.kind === "DATE" ? { kind: "TIMESTAMP", precision: 3 } : key;
}
