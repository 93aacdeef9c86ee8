import { isVolatile } from "../../expr/build.js";
import { SqlError } from "../../common/errors.js";
import { isTimestamp } from "../../data/types.js";
import type { Assignment, ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { constantOf } from "../../expr/literal.js";
import { type ColumnSet, readsAny } from "../columns.js";
import { withoutWidening } from "../conditions.js";
import type { AttachedWindow, TimeAttribute } from "../stream-operators.js";

/** What is known of a stream's rows. */
export interface Facts {
  /** Without the row kind. */
  readonly columns: readonly ColumnRef[];
  readonly updates: Updates | null;
  readonly roles: ReadonlyMap<ColumnId, Role>;
  /** No two rows agree on these at once, and the changes of each row are still in order. */
  readonly uniqueKey: readonly ColumnRef[] | null;
  /** The rows are in the tasks that own the key groups of these. */
  readonly partitioning: readonly ColumnRef[] | null;
  /** The key of the source's messages. Rows that agree on it are in order, and a new parallelism must keep them so. */
  readonly recordKey?: readonly ColumnRef[] | null;
  /** Columns whose value a retraction does not repeat. */
  readonly unstable: ColumnSet;
  /** The names of the tables beneath, sorted. */
  readonly tables: readonly string[];
  /** The conditions that the rows have passed since they left a table or an operator with state. */
  readonly filters?: readonly { readonly text: string; readonly onUpdates: boolean }[];
}

export interface Updates {
  readonly rowKind: ColumnRef;
  readonly mode: "retract" | "upsert";
  /** Whether each UPDATE_BEFORE is followed by an UPDATE_AFTER with the same unique key. */
  readonly paired: boolean;
  /** Set if a row that changes is deleted and inserted again, which a reader of upserts should not get to see. */
  readonly deletesFirst?: true;
  readonly cause: Cause;
}

/** The first operator that updates, and how to do without it, for messages. */
export interface Cause {
  readonly operator: string;
  readonly fix?: string;
}

export type Role =
  /** `window` is set for a `window_time`. */
  | { readonly kind: "time"; readonly domain: TimeAttribute["domain"]; readonly window?: Windowing }
  | { readonly kind: "window-start" | "window-end"; readonly window: Windowing };

/** One use of a window function. Its bounds are recognised by sharing this object. */
export interface Windowing extends Omit<AttachedWindow, "end"> {
  readonly description: string;
}

export interface WindowColumns {
  readonly start: ColumnRef;
  readonly end: ColumnRef;
  readonly window: Windowing;
}

export const NO_ROLES: Facts["roles"] = new Map();

export function timeAttributeOf({ roles }: Facts, column: ColumnRef): TimeAttribute | undefined {
  const role = roles.get(column.id);
  return role?.kind === "time" ? { column, domain: role.domain } : undefined;
}

export function requireTime(facts: Facts, column: ColumnRef, user: string): TimeAttribute {
  const time = timeAttributeOf(facts, column);
  if (time !== undefined) return time;
  const subject = column.name.startsWith("$") ? "a computed value" : `'${column.name}'`;
  throw new SqlError(
    `In a stream, ${user} needs a time attribute, and ${subject} is not one. Give its table a watermark, as in ` +
      "WATERMARK FOR ts AS ts - INTERVAL '5' SECOND, or a column AS PROCTIME(). A time stops being an attribute in " +
      "an expression, a regular join, a Top-N or a GROUP BY; after a window, use window_time.",
  );
}

export function requireInsertOnly({ updates }: Facts, user: string): void {
  if (updates === null) return;
  const { operator, fix } = updates.cause;
  throw new SqlError(
    `In a stream, ${user} cannot take updates, which ${operator} makes.${fix ? ` To avoid them, ${fix}.` : ""}`,
  );
}

/** The bounds of one window, if both are among the columns. */
export function windowAmong({ roles }: Facts, columns: readonly ColumnRef[]): WindowColumns | undefined {
  for (const end of columns) {
    const role = roles.get(end.id);
    if (role?.kind !== "window-end") continue;
    const start = columns.find(
      ({ id }) => roles.get(id)?.kind === "window-start" && roles.get(id)?.window === role.window,
    );
    if (start !== undefined) return { start, end, window: role.window };
  }
  return undefined;
}

export function attached({ end, window }: WindowColumns): AttachedWindow {
  return { end, domain: window.domain, isLocalTime: window.isLocalTime };
}

/** The roles that still hold for rows that were kept until their window closed. */
export function rolesOfWindow({ roles }: Facts, window: Windowing): Facts["roles"] {
  return new Map([...roles].filter(([, role]) => role.window === window));
}

/** The facts about exactly these columns, computed from those of `input`. */
export function projectFacts(input: Facts, assignments: readonly Assignment[]): Facts {
  const roles = new Map<ColumnId, Role>();
  const unstable = new Set<ColumnId>();
  const [copies, equals] = [new Map<ColumnId, ColumnRef>(), new Map<ColumnId, ColumnRef>()];
  for (const { output, expr } of assignments.toReversed()) {
    const role = roleOf(expr, input);
    if (role !== undefined) roles.set(output.id, role);
    if (input.updates !== null && (isVolatile(expr) || readsAny(expr, input.unstable))) unstable.add(output.id);
    if (expr.kind === "column") copies.set(expr.id, output);
    const source = withoutWidening(expr.kind === "call" && expr.name === "$NOT_NULL" ? expr.args[0] : expr);
    if (source.kind === "column") equals.set(source.id, output);
  }
  const renamed = (key: Facts["uniqueKey"], names: ReadonlyMap<ColumnId, ColumnRef>): Facts["uniqueKey"] =>
    key?.every(({ id }) => names.has(id)) ? key.map(({ id }) => names.get(id)!) : null;
  return {
    ...input,
    columns: assignments.map(({ output }) => output),
    roles,
    unstable,
    uniqueKey: renamed(input.uniqueKey, equals),
    partitioning: renamed(input.partitioning, copies),
    recordKey: renamed(input.recordKey ?? null, equals),
  };
}

function roleOf(expr: Expr, input: Facts): Role | undefined {
  if (expr.kind !== "call") return expr.kind === "column" ? input.roles.get(expr.id) : undefined;
  if (expr.name === "PROCTIME") return { kind: "time", domain: "processing" };
  const window = windowOfLastMoment(expr.name === "CAST" ? expr.args[0] : expr, input);
  const fits = isTimestamp(expr.type) && expr.type.precision === 3;
  if (!window || !fits || window.isLocalTime !== (expr.type.kind === "TIMESTAMP_LTZ")) return undefined;
  return { kind: "time", domain: window.domain, window };
}

/** Recognises `window_end` less a millisecond, which is how `window_time` is bound. */
function windowOfLastMoment(expr: Expr, { roles }: Facts): Windowing | undefined {
  if (expr.kind !== "call" || expr.name !== "-") return undefined;
  const [end, step] = expr.args;
  const role = end.kind === "column" ? roles.get(end.id) : undefined;
  const isMoment = step.type.kind === "INTERVAL_DAY_TIME" && constantOf(step) === 1;
  return role?.kind === "window-end" && isMoment ? role.window : undefined;
}
