import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, SqlError } from "../../common/errors.js";
import { durationMs, oneOf, sizeBytes, text } from "../../options/kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "../../options/option.js";
import type { ConnectorTable } from "../connector.js";

const folderName: OptionKind<string> = {
  expected: "a name without slashes",
  parse: (value) => (/^[^/\\\0]+$/.test(value) ? value : undefined),
};

export const PATH = unsetOption("path", text, "A file, a directory or a glob to read, as a path or a file:// URL.");
export const FORMAT = unsetOption(
  "format",
  text,
  "The format of the files: csv, json, debezium-json, parquet or arrow.",
);
export const NULL_PARTITION = option(
  "partition.default-name",
  folderName,
  "__DEFAULT_PARTITION__",
  "Stands for NULL and the empty string in the name of a partition's directory.",
);
export const STATISTICS = option(
  "source.report-statistics",
  oneOf("ALL", "NONE"),
  "ALL",
  "Whether planning looks into the files for statistics.",
);

export const MONITOR_INTERVAL = unsetOption(
  "source.monitor-interval",
  durationMs,
  "How often a stream looks for new files. Without it, the table is bounded.",
);
export const ROLL_SIZE = option("sink.rolling-policy.file-size", sizeBytes, "128 mb", "A stream's largest file.");
export const ROLL_AGE = option(
  "sink.rolling-policy.rollover-interval",
  durationMs,
  "30 min",
  "How long a stream writes to one file.",
);
export const ROLL_IDLE = option(
  "sink.rolling-policy.inactivity-interval",
  durationMs,
  "30 min",
  "How long a stream's file may go without rows and still be continued.",
);
const ROLL_CHECK = option(
  "sink.rolling-policy.check-interval",
  durationMs,
  "1 min",
  "Accepted for Flink's sake; files are checked at each write.",
);

export const FILE_OPTIONS = [
  ...[PATH, FORMAT, NULL_PARTITION, STATISTICS, MONITOR_INTERVAL],
  ...[ROLL_SIZE, ROLL_AGE, ROLL_IDLE, ROLL_CHECK],
];

export function requiredOption(table: ConnectorTable, wanted: Option<string | undefined>): string {
  const value = wanted.read(table.options);
  if (value !== undefined && value !== "") return value;
  throw new SqlError(`Table ${table.name} needs the option '${wanted.key}'. ${wanted.description}`);
}

export function extensionOf(table: ConnectorTable): string {
  return requiredOption(table, FORMAT).replace("debezium-", "");
}

export function resolvePath(path: string, directory: string): string {
  if (path.includes("\0")) throw new SqlError("A path cannot contain a NUL character.");
  const scheme = /^([a-z][a-z0-9+.-]+):\/\//i.exec(path)?.[1] ?? /^(file):\//i.exec(path)?.[1];
  if (scheme === undefined) return resolve(directory, path);
  if (scheme.toLowerCase() !== "file") throw new SqlError(`Only local files are supported, not ${scheme}:// URLs.`);
  try {
    // In Flink's paths, ? and # are ordinary characters.
    return resolve(fileURLToPath(path.replace(/[?#]|%(?![0-9a-f]{2})/gi, encodeURIComponent)));
  } catch (error) {
    throw new SqlError(`'${path}' is not a valid file URL: ${messageOf(error)}`);
  }
}
