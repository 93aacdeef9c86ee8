import { totalmem } from "node:os";
import { sizeBytes } from "./kinds.js";
import { type Settings, unsetOption } from "./option.js";

export const managedMemory = unsetOption(
  "taskmanager.memory.managed.size",
  sizeBytes,
  "A process's memory for joins, aggregates, sorts and stream state. Unless set, half of the machine's or container's.",
);

let defaultBytes: number | undefined;

/** The budget under which a job runs in this process. A job cannot raise one that its task manager has set. */
export function memoryBudgetOf(job: Settings, taskManager: Settings = {}): number {
  const stated = [job, taskManager].flatMap((settings) => managedMemory.read(settings) ?? []);
  if (stated.length > 0) return Math.floor(Math.min(...stated));
  // Without a limit, a container reports nothing, 0 or a huge number.
  return (defaultBytes ??= Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2));
}
