import { durationMs, integer, sizeBytes, text } from "./kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "./option.js";

export const rest = {
  port: option("rest.port", integer(0, 65535), "8081", "The job manager's port, like `--port`. 0 takes a free one."),
  bindAddress: option(
    "rest.bind-address",
    text,
    "127.0.0.1",
    "Where the job manager listens. Any address but loopback needs a token.",
  ),
  maxRequestBytes: option(
    "rest.server.max-content-length",
    sizeBytes,
    "16 mb",
    "The largest request that a job manager takes, and so the longest script.",
  ),
};

const variableNames: OptionKind<readonly string[]> = {
  expected: "names such as 'KAFKA_PASSWORD' or 'SHOP_*', separated by commas",
  parse(value) {
    const names = value.split(/[,;]/).map((name) => name.trim());
    return names.every((name) => /^[A-Za-z_]\w*\*?$/.test(name)) ? names : undefined;
  },
};

export const sessions = {
  variables: unsetOption(
    "sql-gateway.session.env.allowed",
    variableNames,
    "The job manager's environment variables that sessions may use as `${env:NAME}`, and so can read. Unless set, none.",
  ),
  max: option("sql-gateway.session.max-num", integer(1), "100", "The most sessions that a job manager keeps open."),
  idleTimeout: option(
    "sql-gateway.session.idle-timeout",
    durationMs,
    "10 min",
    "How long a job manager keeps a session whose client has gone silent. 0 is for ever.",
  ),
};

export const jobStore = {
  maxActive: option(
    "jobmanager.max-active-jobs",
    integer(1),
    "100",
    "The most jobs that may run or wait for slots in a job manager. Further ones are refused.",
  ),
  maxEnded: option("jobstore.max-capacity", integer(1), "100", "How many ended jobs a job manager remembers."),
};

const folderName: OptionKind<string> = {
  expected: "a name of letters, digits, dots, dashes and underscores",
  parse: (value) => /^\/?(\w[\w.-]*)$/.exec(value.trim())?.[1],
};

export const jobRecords = {
  directory: unsetOption(
    "high-availability.storageDir",
    text,
    "The folder or `s3://` prefix where a job manager notes the jobs to resume. Unless set, one for its port in `~/.local/state/weir`.",
  ),
  clusterId: option(
    "high-availability.cluster-id",
    folderName,
    "default",
    "Tells apart the clusters that share a `high-availability.storageDir`.",
  ),
};

export const SERVER_OPTIONS: readonly Option<unknown>[] = [
  ...Object.values(rest),
  ...Object.values(sessions),
  ...Object.values(jobStore),
  ...Object.values(jobRecords),
];
