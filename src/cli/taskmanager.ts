import { messageOf } from "../common/errors.js";
import { CLUSTER_OPTIONS, taskManager } from "../options/cluster-options.js";
import { checkSettings, type Settings } from "../options/option.js";
import { temporaryDirectories } from "../options/runtime-options.js";
import { TaskManagerProcess } from "../runtime/cluster/transport/task-manager-process.js";
import { type Flags, UsageError } from "./flags.js";
import { untilInterrupted } from "./interrupts.js";

export async function runTaskManager(address: string, flags: Flags): Promise<void> {
  const log = (line: string): void => void process.stderr.write(`${new Date().toISOString()} ${line}\n`);
  const service = new TaskManagerProcess(urlOf(address), settingsOf(flags), log);
  // A job manager that starts its own task managers holds a channel to each, which closes even if it is killed.
  if (process.send !== undefined) {
    if (!process.connected) process.exit(1);
    process.once("disconnect", () => process.exit(1));
    process.channel?.unref();
  }
  await untilInterrupted((signal) => service.run(signal));
}

function urlOf(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : null;
  if (url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new UsageError("--jobmanager takes the job manager's address, such as http://127.0.0.1:8081.");
}

function settingsOf({ define, slots }: Flags): Settings {
  const settings = { ...define, ...(slots === undefined ? {} : { [taskManager.slots.key]: String(slots) }) };
  try {
    checkSettings(settings, [...CLUSTER_OPTIONS, temporaryDirectories], "a task manager");
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return settings;
}
