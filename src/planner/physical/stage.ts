import type { ColumnRef } from "../../expr/expr.js";
import type { Distribution, VertexInput } from "../job-graph.js";
import type { HashJoinOperator, PhysicalOperator } from "../operators.js";

/** A node of the physical DAG: operators that follow each other without an exchange, at one parallelism. */
export interface Stage {
  readonly input: StageInput;
  readonly inputColumns: readonly ColumnRef[];
  readonly steps: readonly Step[];
  readonly outputColumns: readonly ColumnRef[];
  readonly parallelism: number;
  /** The user has chosen its parallelism. */
  readonly isPinned?: boolean;
  /** Set if the user named one. */
  readonly slotSharingGroup?: string;
}

export type StageInput =
  | { readonly kind: "leaf"; readonly name: string; readonly source: Exclude<VertexInput, { kind: "edges" }> }
  | { readonly kind: "exchanges"; readonly exchanges: readonly Exchange[] };

export interface Step {
  readonly operator: StageOperator;
  /** What later steps may read. */
  readonly columns: readonly ColumnRef[];
}

export type StageOperator =
  Exclude<PhysicalOperator, HashJoinOperator> | (Omit<HashJoinOperator, "buildEdge"> & { readonly build: Exchange });

/** Carries the output columns of `from`. Several exchanges may start at one stage object. */
export interface Exchange {
  readonly from: Stage;
  readonly distribution: Distribution;
  /** Blocking in any shuffle mode. */
  readonly mustBlock: boolean;
}
