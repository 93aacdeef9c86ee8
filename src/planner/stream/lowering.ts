import type { ColumnRef, Expr } from "../../expr/expr.js";
import type { Placement } from "../../sql/placement.js";
import type { PlannerContext } from "../context.js";
import type { Plan, Scan } from "../plan.js";
import type { Facts } from "./facts.js";
import type { GraphBuilder, Stage } from "./graph-builder.js";
import type { Identities } from "./identities.js";

/** The rows of a plan, in stages that can still take more operators. */
export interface Flow extends Facts {
  /** More than one after a union, whose inputs meet only when they must. */
  readonly branches: readonly Stage[];
}

/** What all the outputs of a job share. */
export interface JobLowering extends PlannerContext {
  readonly graph: GraphBuilder;
  readonly identities: Identities;
  /** Of each stage that is shuffled by a key, unless `placement` has one. */
  readonly parallelism: number;
  /** What the user asked for the operators that are being added. */
  readonly placement: Placement;
  /** The job may change its parallelism, so a shuffle is kept even between two single tasks. */
  readonly isElastic: boolean;
  readonly keyGroups: number;
  readonly chains: boolean;
  /** Every source ends by itself. */
  readonly bounded: boolean;
  readonly ttlMs: number;
  /** Starts the uid of each stateful operator. */
  readonly uidPrefix: string;
}

/** What the translation of one node has to work with. */
export interface Lowering extends JobLowering {
  readonly lower: (plan: Plan) => Flow;
  /** `filters` are about to be applied, and may be used to skip data. */
  readonly scan: (scan: Scan, filters: readonly Expr[]) => Flow;
  /** Adds the vertices that compute these columns of a plan as a batch, and gives the last of them. */
  readonly lowerBatch: (plan: Plan, columns: readonly ColumnRef[]) => number;
  /** Whether anything but `reader` needs the column. */
  readonly isReadBeyond: (column: ColumnRef, reader: Plan) => boolean;
}
