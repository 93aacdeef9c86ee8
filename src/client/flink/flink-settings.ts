import { SqlError } from "../../common/errors.js";
import { type Option, type Settings } from "../../options/option.js";
import { PLANNER_OPTIONS } from "../../options/planner-options.js";
import { checkpointing } from "../../options/runtime-options.js";
import { DML_SYNC, LOCAL_TIME_ZONE, RUNTIME_MODE } from "../../options/session-options.js";
import { SessionSettings } from "../settings.js";
import { absolutePath } from "./rewrite.js";
import { refuseWeirOnlyOption } from "./weir-only.js";

/** The job that a statement starts. */
export interface JobKind {
  readonly mode: "batch" | "streaming";
  readonly writes: boolean;
  readonly detached: boolean;
}

const BROADCAST_THRESHOLD = "table.optimizer.join.broadcast-threshold";
const PLANNER_KEYS = ["table.optimizer.join-reorder-enabled", "table.optimizer.runtime-filter.enabled"];
const PATH_KEYS = [checkpointing.directory.key, checkpointing.savepointDirectory.key, "execution.state-recovery.path"];

const plannerOption = (key: string): Option<unknown> =>
  PLANNER_OPTIONS.find((option) => option.key === key) as Option<unknown>;

/** Checks the options that are read here. Flink judges the others. */
export function checkForFlink(settings: Settings): Settings {
  for (const key of Object.keys(settings)) refuseWeirOnlyOption(key);
  if (Object.hasOwn(settings, "")) throw new SqlError("An option's key cannot be empty.");
  for (const option of [RUNTIME_MODE, DML_SYNC, ...[BROADCAST_THRESHOLD, ...PLANNER_KEYS].map(plannerOption)]) {
    option.read(settings);
  }
  timeZoneOf(settings);
  return settings;
}

export function timeZoneOf(settings: Settings): string {
  return new SessionSettings({ [LOCAL_TIME_ZONE.key]: LOCAL_TIME_ZONE.read(settings) }).timeZone;
}

/** What the gateway's session must hold for Flink to do as Weir would under the user's settings. */
export function flinkSettings(given: Settings, { mode, writes, detached }: JobKind): Settings {
  const isCheckpointed = mode === "streaming" && writes && checkpointing.directory.read(given) !== undefined;
  const choosesRestarts = Object.keys(given).some((key) => key.startsWith("restart-strategy"));
  const sent = Object.entries(given)
    .filter(([key]) => key !== LOCAL_TIME_ZONE.key && !key.startsWith("sql-client."))
    // With checkpoints, Flink would hold a query's rows back until the next one.
    .filter(([key]) => writes || key !== checkpointing.interval.key)
    .map(([key, value]): [string, string] => [key, PATH_KEYS.includes(key) ? fileUrl(value) : value]);
  return {
    ...Object.fromEntries(PLANNER_KEYS.map((key) => [key, String(plannerOption(key).read(given))])),
    ...(mode === "batch" && !choosesRestarts && BATCH_RESTARTS),
    ...(isCheckpointed && {
      [checkpointing.interval.key]: checkpointing.interval.defaultText as string,
      "execution.checkpointing.externalized-checkpoint-retention": "RETAIN_ON_CANCELLATION",
    }),
    ...Object.fromEntries(sent),
    [BROADCAST_THRESHOLD]: String(plannerOption(BROADCAST_THRESHOLD).read(given)),
    [RUNTIME_MODE.key]: mode,
    [DML_SYNC.key]: String(!detached),
  };
}

const BATCH_RESTARTS = {
  "restart-strategy.type": "fixed-delay",
  "restart-strategy.fixed-delay.attempts": "3",
  "restart-strategy.fixed-delay.delay": "50 ms",
};

/** Where a stream that is stopped leaves its savepoint, if anywhere. */
export function savepointFolder(given: Settings): string | undefined {
  const folder = checkpointing.savepointDirectory.read(given) ?? checkpointing.directory.read(given);
  return folder === undefined ? undefined : fileUrl(folder);
}

/** Flink insists on a scheme for these, and takes the rest as it is. */
function fileUrl(path: string): string {
  const absolute = absolutePath(path);
  return absolute.startsWith("/") ? `file://${absolute}` : absolute;
}
