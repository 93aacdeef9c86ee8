import { durationMs, integer, text } from "./kinds.js";
import { managedMemory } from "./memory-options.js";
import { option, type Option, unsetOption } from "./option.js";

export const heartbeat = {
  interval: option(
    "heartbeat.interval",
    durationMs,
    "1 s",
    "How often a cluster's processes send a sign of life. The job manager's value holds for all.",
  ),
  timeout: option(
    "heartbeat.timeout",
    durationMs,
    "10 s",
    "How long a process may stay silent before it counts as lost. The job manager's value holds for all.",
  ),
};

export const taskManager = {
  slots: unsetOption(
    "taskmanager.numberOfTaskSlots",
    integer(1, 256),
    "A task manager's slots, like `--slots`. Unless set, one for each core.",
  ),
  managedMemory,
  id: unsetOption("taskmanager.resource-id", text, "A task manager's name. Unless set, its host's and a random part."),
  bindHost: option(
    "taskmanager.bind-host",
    text,
    "127.0.0.1",
    "Where a task manager's data port listens. Any address but loopback needs a token.",
  ),
  host: unsetOption(
    "taskmanager.host",
    text,
    "Where other task managers reach this one. Unless set, where it listens, or where it reaches the job manager from.",
  ),
  dataPort: option("taskmanager.data.port", integer(0, 65535), "0", "A task manager's data port. 0 takes a free one."),
  bindPort: unsetOption(
    "taskmanager.data.bind-port",
    integer(1, 65535),
    "The port to listen on, if `taskmanager.data.port` is forwarded to another.",
  ),
  registrationTimeout: option(
    "taskmanager.registration.timeout",
    durationMs,
    "5 min",
    "How long a task manager tries to reach a job manager before it exits.",
  ),
};

export const security = {
  tokenFile: unsetOption(
    "security.token-file",
    text,
    "A file with the token that every port of a cluster asks for. Unless set, `WEIR_TOKEN` holds it.",
  ),
  certificateFile: unsetOption(
    "security.ssl.certificate-file",
    text,
    "A PEM file with the process's certificate, which turns on TLS for its port.",
  ),
  keyFile: unsetOption("security.ssl.key-file", text, "A PEM file with that certificate's private key."),
  authorityFile: unsetOption(
    "security.ssl.ca-file",
    text,
    "A PEM file with the authorities that may vouch for the job manager. Unless set, those that Node trusts.",
  ),
};

export const CLUSTER_OPTIONS: readonly Option<unknown>[] = [
  ...Object.values(heartbeat),
  ...Object.values(taskManager),
  ...Object.values(security),
];
