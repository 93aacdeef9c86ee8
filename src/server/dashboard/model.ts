/**
 * What the dashboard's routes answer. The page comes with its server, so none of this is public. It imports nothing,
 * as the browser's code is checked against it. Times of day are milliseconds since 1970, and shares run from 0 to 1.
 */

export interface ClusterModel {
  readonly version: string;
  readonly slots: { readonly total: number; readonly free: number; readonly wanted: number };
  readonly taskManagers: readonly TaskManagerModel[];
  /** The newest first. */
  readonly jobs: readonly JobSummary[];
}

export interface TaskManagerModel {
  readonly id: string;
  /** `null` for one in the job manager's process. */
  readonly address: string | null;
  readonly cores: number;
  readonly memoryBytes: number;
  readonly silentMs: number;
  /** The tasks in each slot. */
  readonly slots: readonly (readonly SlotTask[])[];
}

export interface SlotTask {
  readonly job: string;
  readonly vertex: number;
  readonly name: string;
  readonly subtask: number;
  readonly parallelism: number;
}

export interface JobSummary {
  readonly id: string;
  readonly name: string;
  readonly type: "STREAMING" | "BATCH";
  readonly state: string;
  readonly startMs: number;
  readonly durationMs: number;
  readonly hasEnded: boolean;
  readonly error: string | null;
  readonly waitingFor: string | null;
  readonly failures: number;
  /** How many tasks are in each state. */
  readonly tasks: Readonly<Record<string, number>>;
}

export interface JobModel extends JobSummary {
  readonly vertices: readonly VertexModel[];
  readonly edges: readonly EdgeModel[];
  readonly regions: readonly RegionGroup[];
  readonly options: readonly { readonly key: string; readonly value: string }[];
  readonly stream: StreamModel | null;
}

/** A figure is `null` while it is not known. Only a running stream has rates. */
export interface Load {
  readonly busy: number | null;
  readonly backPressured: number | null;
  readonly recordsIn: number | null;
  readonly recordsOut: number | null;
  readonly inPerSecond: number | null;
  readonly outPerSecond: number | null;
  readonly lag: number | null;
  readonly watermark: number | null;
}

export interface VertexModel extends Load {
  readonly id: number;
  readonly name: string;
  readonly slotSharingGroup: string;
  readonly tasks: readonly TaskModel[];
  /** Of a stream's parallelism: the least and the most that it asks for, and the most that it could. */
  readonly bounds: { readonly lower: number; readonly upper: number; readonly max: number } | null;
}

export interface TaskModel extends Load {
  readonly state: string;
  readonly attempt: number | null;
  readonly region: number | null;
  readonly place: string | null;
}

export interface EdgeModel {
  readonly from: number;
  readonly to: number;
  readonly isBlocking: boolean;
  readonly distribution: string;
}

/** Vertices whose tasks share regions. There are several regions if the tasks form separate pipelines. */
export interface RegionGroup {
  readonly vertices: readonly number[];
  readonly regions: readonly number[];
}

export interface StreamModel {
  readonly scheduler: string;
  readonly slots: number;
  readonly wantedSlots: number;
  readonly savepointDirectory: string | null;
  readonly checkpoints: CheckpointsModel;
  readonly rescales: readonly RescaleModel[];
  readonly decisions: readonly DecisionModel[];
}

export interface CheckpointsModel {
  readonly completed: number;
  readonly failed: number;
  readonly restored: number;
  readonly latestRestore: { readonly id: number; readonly path: string; readonly atMs: number } | null;
  readonly recent: readonly {
    readonly id: number;
    readonly purpose: string;
    readonly status: string;
    readonly triggeredMs: number;
    readonly tasks: number;
    readonly acknowledgedTasks: number;
    readonly durationMs?: number;
    readonly path?: string;
    readonly stateBytes?: number;
    readonly failure?: string;
  }[];
}

export interface ParallelismChange {
  readonly vertex: number;
  readonly from: number;
  readonly to: number;
}

export interface RescaleModel {
  readonly atMs: number;
  readonly reason: string;
  readonly changes: readonly ParallelismChange[];
  readonly fromSlots: number;
  readonly toSlots: number;
  readonly pauseMs: number | null;
}

export interface DecisionModel {
  readonly atMs: number;
  readonly outcome: string;
  readonly reason: string;
  readonly changes: readonly ParallelismChange[];
}

/** Its times count from `originMs`. */
export interface TimelineModel {
  readonly originMs: number;
  readonly durationMs: number;
  readonly attempts: readonly AttemptModel[];
  readonly omittedAttempts: number;
  readonly failures: readonly FailureModel[];
}

export interface AttemptModel {
  readonly vertex: number;
  readonly subtask: number;
  readonly attempt: number;
  readonly place: string;
  readonly startMs: number;
  readonly endMs: number | null;
  readonly outcome: string;
  readonly reason: string;
  /** The number of the failure that made it run again. */
  readonly failure: number | null;
}

export interface FailureModel {
  /** Counts from 1. */
  readonly number: number;
  readonly attempt: number;
  readonly vertex: number;
  readonly subtask: number;
  readonly atMs: number;
  readonly cause: string;
  readonly endedJob: boolean;
  /** How many tasks each rule restarted. */
  readonly restarted: Readonly<Record<string, number>>;
}

export interface Sample extends Omit<Load, "recordsIn" | "recordsOut"> {
  readonly atMs: number;
}

export interface HistoryModel {
  readonly samples: readonly Sample[];
}
