import { durationMs, flag, integer, oneOf } from "./kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "./option.js";
import { AUTOSCALER_OPTIONS } from "./autoscaler-options.js";
import { CLUSTER_OPTIONS } from "./cluster-options.js";
import { DEPLOYMENT_OPTIONS } from "./deployment-options.js";
import { PLANNER_OPTIONS } from "./planner-options.js";
import { RUNTIME_OPTIONS } from "./runtime-options.js";
import { SCALING_OPTIONS } from "./scaling-options.js";
import { SERVER_OPTIONS } from "./server-options.js";
import { STORAGE_OPTIONS } from "./storage-options.js";

export const RUNTIME_MODE = option(
  "execution.runtime-mode",
  oneOf("automatic", "batch", "streaming"),
  "automatic",
  "`automatic` runs a job as a stream if it needs to be one, as when it reads an unbounded table or a changelog.",
);

/** Whether the zone exists is checked by the client, which can see the zone rules. */
const zoneName: OptionKind<string> = {
  expected: "a time zone such as 'Europe/Paris' or 'GMT+08:00', or default",
  parse: (value) => value.trim() || undefined,
};

export const LOCAL_TIME_ZONE = option(
  "table.local-time-zone",
  zoneName,
  "default",
  "The zone in which TIMESTAMP_LTZ values are read and shown. `default` is the system's.",
);

export const DML_SYNC = option(
  "table.dml-sync",
  flag,
  "true",
  "Whether an INSERT finishes before the next statement starts. If not, it gives its job's id and runs in the background.",
);

const RESULT_MODE = unsetOption(
  "sql-client.execution.result-mode",
  oneOf("table", "changelog", "tableau"),
  "Accepted for Flink scripts. `--format` decides how results are printed.",
);

const IN_BATCHES = "Accepted for Flink scripts. Rows always travel in batches, which never wait to fill up.";

const MINI_BATCH = [
  unsetOption("table.exec.mini-batch.enabled", flag, IN_BATCHES),
  unsetOption("table.exec.mini-batch.allow-latency", durationMs, IN_BATCHES),
  unsetOption("table.exec.mini-batch.size", integer(-1), IN_BATCHES),
];

export const CLIENT_OPTIONS: readonly Option<unknown>[] = [
  RUNTIME_MODE,
  LOCAL_TIME_ZONE,
  DML_SYNC,
  RESULT_MODE,
  ...MINI_BATCH,
];

/** Everything that SET, `-D` and `connect` accept. */
export const SESSION_OPTIONS: readonly Option<unknown>[] = [
  ...CLIENT_OPTIONS,
  ...PLANNER_OPTIONS,
  ...RUNTIME_OPTIONS,
  ...STORAGE_OPTIONS,
  ...SCALING_OPTIONS,
  ...AUTOSCALER_OPTIONS,
  ...CLUSTER_OPTIONS,
  ...SERVER_OPTIONS,
  ...DEPLOYMENT_OPTIONS,
];
