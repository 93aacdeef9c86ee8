/** What a user's policy is given and what it answers. All of it is plain JSON, and all of it is public. */

/** Decides how many tasks each vertex of a stream should have. It is asked every `job.autoscaler.interval`. */
export interface RescalingPolicy {
  /** Nothing, or `null`, changes nothing. It is not asked again until it has answered or `timeUp` is aborted. */
  decide(
    input: PolicyInput,
    timeUp: AbortSignal,
  ): PolicyAnswer | null | undefined | Promise<PolicyAnswer | null | undefined>;
}

export interface PolicyInput {
  /** Milliseconds since 1970. */
  readonly nowMs: number;
  /** The time over which rates and shares were measured. It never reaches back beyond a restart or rescale. */
  readonly windowMs: number;
  /** Each comes after those that it reads. */
  readonly vertices: readonly VertexLoad[];
}

export interface VertexLoad {
  readonly id: number;
  readonly name: string;
  readonly slotSharingGroup: string;
  /** The vertices that it reads. A source has none. */
  readonly inputs: readonly number[];
  readonly parallelism: number;
  /** What the job asks for now, which is more than `parallelism` while slots are short. */
  readonly wantedParallelism: number;
  /** A higher target is lowered to this. */
  readonly maxParallelism: number;
  /** Set if rows reach it by key: they are spread most evenly by a parallelism that divides this. */
  readonly keyGroups: number | null;
  /** A source's partitions or files. More tasks than this would have nothing to read. */
  readonly splits: number | null;
  /** Shares of the window from 0 to 1, each of the task that has the highest. */
  readonly busy: number;
  readonly backPressured: number;
  /** Of all its tasks together. */
  readonly recordsInPerSecond: number;
  readonly recordsOutPerSecond: number;
  /** Records that a source has yet to read, if it knows, and how fast that number grows. */
  readonly lag: number | null;
  readonly lagGrowthPerSecond: number | null;
  /** Milliseconds since 1970. */
  readonly watermark: number | null;
}

export interface PolicyAnswer {
  /** By vertex id. A vertex that is left out keeps what it wants now. */
  readonly targets: Readonly<Record<number, number>>;
  /** Recorded with the decision. */
  readonly reason?: string;
}

export interface ScalingDecision {
  readonly input: PolicyInput;
  /** `advised` is a change that `job.autoscaler.scaling.enabled` held back. `failed` changes nothing. */
  readonly outcome: "applied" | "advised" | "unchanged" | "failed";
  /** The vertices whose wanted parallelism changes. */
  readonly changes: readonly { readonly vertex: number; readonly from: number; readonly to: number }[];
  /** The policy's own, or what was wrong with its answer. */
  readonly reason: string;
}
