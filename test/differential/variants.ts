import type { Format } from "./generate/files.js";
import type { Mode } from "./generate/scope.js";

/** One way for Weir to run a query. All must give the same answer. */
export interface Variant {
  readonly name: string;
  /** Its share of the seeds. */
  readonly weight: number;
  readonly mode: Mode;
  readonly slots: 1 | 3;
  /** Of the files that it reads, if its tables are not in memory. */
  readonly format?: Format;
  readonly settings: Readonly<Record<string, string>>;
  /** Statistics never decide a result, so false ones bring out the plans for large tables on small ones. */
  readonly inflatesStatistics?: boolean;
  /** How many of its seeds have large tables. */
  readonly largeShare: number;
}

const tasks = (count: number) => ({ "parallelism.default": String(count) });
const PARTITIONED = { "table.optimizer.join.broadcast-threshold": "-1" };
const MEMORY = "taskmanager.memory.managed.size";
const STREAMING = { "execution.runtime-mode": "streaming" };

const variant = (
  name: string,
  weight: number,
  settings: Variant["settings"],
  more: Partial<Variant> = {},
): Variant => ({
  name,
  weight,
  mode: "batch",
  slots: 1,
  settings,
  largeShare: 0.06,
  ...more,
});

export const UNOPTIMISED = variant("unoptimised", 2, { "table.optimizer.enabled": "false" }, { largeShare: 0 });

export const VARIANTS: readonly Variant[] = [
  variant("default", 6, {}),
  UNOPTIMISED,
  variant("false-statistics", 2, tasks(1), { inflatesStatistics: true, largeShare: 0 }),
  variant("one-slot", 1, { ...tasks(2), ...PARTITIONED, "table.optimizer.agg-phase-strategy": "ONE_PHASE" }),
  variant("three-slots", 1, tasks(3), { slots: 3, largeShare: 0.2 }),
  variant(
    "pipelined",
    1,
    { ...tasks(2), "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" },
    { slots: 3, inflatesStatistics: true },
  ),
  variant("spilling", 0.7, { [MEMORY]: "1 b" }, { largeShare: 0 }),
  variant("spilling-in-parallel", 0.2, { [MEMORY]: "1 b", ...tasks(2), ...PARTITIONED }, { slots: 3, largeShare: 0 }),
  variant("spilling-large-tables", 0.2, { [MEMORY]: "64 kb" }, { largeShare: 1 }),
  variant("unchained", 0.3, {
    "pipeline.operator-chaining.enabled": "false",
    "table.optimizer.join-reorder-enabled": "false",
  }),
  variant(
    "chaos",
    0.3,
    {
      ...tasks(2),
      ...PARTITIONED,
      "chaos.mean-time-between-failures": "8 ms",
      "chaos.kind": "task,result",
      "chaos.patience": "1",
    },
    { slots: 3 },
  ),
  variant("stream", 1.5, { ...STREAMING, ...tasks(1) }, { mode: "inserts", largeShare: 0.04 }),
  variant(
    "parallel-stream",
    0.3,
    { ...STREAMING, ...tasks(3), "pipeline.auto-watermark-interval": "0 ms" },
    { mode: "inserts", format: "json", slots: 3, largeShare: 0 },
  ),
  variant("changelog", 1.2, { ...STREAMING, ...tasks(1) }, { mode: "updates", format: "debezium-json", largeShare: 0 }),
  variant(
    "parallel-changelog",
    0.3,
    { ...STREAMING, ...tasks(2) },
    { mode: "updates", format: "debezium-json", slots: 3, largeShare: 0 },
  ),
];
