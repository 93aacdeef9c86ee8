import { durationMs, flag, integer, oneOf, sizeBytes, text } from "./kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "./option.js";

const sizeOrOff: OptionKind<number> = {
  expected: `${sizeBytes.expected}, or -1`,
  parse: (value) => (value.trim() === "-1" ? -1 : sizeBytes.parse(value)),
};

const shuffleModes = oneOf("ALL_EXCHANGES_BLOCKING", "ALL_EXCHANGES_PIPELINED");

export const DEFAULT_PARALLELISM = unsetOption(
  "parallelism.default",
  integer(1, 32768),
  "The tasks of each scan and shuffled stage. If unset, it follows the size of the data, or in a stream the cores.",
);

export const SHUFFLE_MODE = option(
  "execution.batch-shuffle-mode",
  { ...shuffleModes, expected: `${shuffleModes.expected} (hybrid shuffles are not supported)` },
  "ALL_EXCHANGES_BLOCKING",
  "Whether shuffled rows are persisted before they are read, or read while they are produced.",
);

export const PIPELINE_NAME = unsetOption("pipeline.name", text, "The name of the job in plans and reports.");

export const OPERATOR_CHAINING = option(
  "pipeline.operator-chaining.enabled",
  flag,
  "true",
  "Whether neighbouring operators run in one task.",
);

export const BROADCAST_THRESHOLD = option(
  "table.optimizer.join.broadcast-threshold",
  sizeOrOff,
  "64 mb",
  "The largest estimated input that a join may send to every task. -1 partitions every join that has keys.",
);

export const OPTIMISER = option(
  "table.optimizer.enabled",
  flag,
  "true",
  "Whether a batch gets the rewrites that only make it faster. Turn it off to see if a wrong result is their fault.",
);

export const JOIN_REORDER = option(
  "table.optimizer.join-reorder-enabled",
  flag,
  "true",
  "Whether joins run in the order that statistics favour, rather than as written.",
);

export const AGGREGATE_PHASES = option(
  "table.optimizer.agg-phase-strategy",
  oneOf("AUTO", "ONE_PHASE", "TWO_PHASE"),
  "AUTO",
  "Whether rows are aggregated before they are shuffled. AUTO does so where it saves work.",
);

export const RUNTIME_FILTER = option(
  "table.optimizer.runtime-filter.enabled",
  flag,
  "true",
  "Whether a large input is first reduced to the keys of the small input that it is joined with.",
);

export const REUSE_SUBPLANS = option(
  "table.optimizer.reuse-sub-plan-enabled",
  flag,
  "true",
  "Whether identical parts of a query are computed once.",
);

export const STATE_TTL = option(
  "table.exec.state.ttl",
  durationMs,
  "0 ms",
  "How long a stream's aggregates, joins and ranks keep the state of a key that is not written. 0 keeps it for ever.",
);

export const SOURCE_IDLE_TIMEOUT = option(
  "table.exec.source.idle-timeout",
  durationMs,
  "0 ms",
  "How long a partition may have nothing to read before it stops holding the watermark back. 0 waits for ever.",
);

export const PLANNER_OPTIONS: readonly Option<unknown>[] = [
  DEFAULT_PARALLELISM,
  SHUFFLE_MODE,
  PIPELINE_NAME,
  OPERATOR_CHAINING,
  BROADCAST_THRESHOLD,
  OPTIMISER,
  JOIN_REORDER,
  AGGREGATE_PHASES,
  RUNTIME_FILTER,
  REUSE_SUBPLANS,
  STATE_TTL,
  SOURCE_IDLE_TIMEOUT,
];
