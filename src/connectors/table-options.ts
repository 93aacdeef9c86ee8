import { durationMs, integer, text } from "../options/kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "../options/option.js";

const groupName: OptionKind<string> = {
  expected: "a name that is not empty",
  parse: (value) => (value.trim() === "" ? undefined : value),
};

export const CONNECTOR = option("connector", text, "memory", "Where the table's rows are kept.");
export const SCAN_PARALLELISM = unsetOption("scan.parallelism", integer(1, 32768), "How many tasks read the table.");
export const SINK_PARALLELISM = unsetOption("sink.parallelism", integer(1, 32768), "How many tasks write the table.");
export const SCAN_GROUP = unsetOption(
  "scan.slot-sharing-group",
  groupName,
  "The slot sharing group of the reading tasks.",
);
export const SINK_GROUP = unsetOption(
  "sink.slot-sharing-group",
  groupName,
  "The slot sharing group of the writing tasks.",
);
export const SCAN_IDLE_TIMEOUT = unsetOption(
  "scan.watermark.idle-timeout",
  durationMs,
  "`table.exec.source.idle-timeout` for this table.",
);

/** What every table accepts, whatever its connector. */
export const TABLE_OPTIONS: readonly Option<unknown>[] = [
  CONNECTOR,
  SCAN_PARALLELISM,
  SINK_PARALLELISM,
  SCAN_GROUP,
  SINK_GROUP,
  SCAN_IDLE_TIMEOUT,
];
