import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { WeirError } from "../../../common/errors.js";
import { security, taskManager } from "../../../options/cluster-options.js";
import { kubernetes, provider as options } from "../../../options/deployment-options.js";
import type { Settings } from "../../../options/option.js";
import { temporaryDirectories } from "../../../options/runtime-options.js";
import { Fleet } from "./fleet.js";
import { openKubernetes } from "./kubernetes/api.js";
import { PodProvider } from "./kubernetes/pod-provider.js";
import { loadProviderModule } from "./module-provider.js";
import { ProcessProvider } from "./process-provider.js";
import type { ResourceProvider } from "./resource-provider.js";

const DEFAULT_MAX_SLOTS = 32;

/** The job manager's options that its task managers are given too. */
const HANDED_DOWN = [
  taskManager.bindHost,
  taskManager.dataPort,
  taskManager.registrationTimeout,
  temporaryDirectories,
  security.certificateFile,
  security.keyFile,
  security.authorityFile,
];

export async function openProvider(settings: Settings, hasToken: boolean): Promise<ResourceProvider | undefined> {
  const type = options.type.read(settings);
  const module = options.module.read(settings);
  if ((type === "module") !== (module !== undefined)) {
    throw new WeirError(`Set both '${options.type.key}' to module and '${options.module.key}' to a path, or neither.`);
  }
  switch (type) {
    case "none":
      return undefined;
    case "process":
      return new ProcessProvider();
    case "kubernetes":
      return PodProvider.open(await openKubernetes(settings), settings, hasToken);
    case "module":
      return loadProviderModule(module!, settings);
  }
}

export function slotsOfEach(settings: Settings): number {
  return taskManager.slots.read(settings) ?? 1;
}

export function createFleet(settings: Settings): Fleet {
  const slotsEach = slotsOfEach(settings);
  const minSlots = options.minSlots.read(settings);
  const usualMax = options.type.read(settings) === "process" ? availableParallelism() : DEFAULT_MAX_SLOTS;
  const leastMax = Math.max(1, Math.ceil(minSlots / slotsEach)) * slotsEach;
  const maxSlots = options.maxSlots.read(settings) ?? Math.max(usualMax, leastMax);
  if (maxSlots < leastMax) {
    const needed = minSlots > slotsEach ? `'${options.minSlots.key}' needs` : "one task manager has";
    throw new WeirError(`Option '${options.maxSlots.key}' is ${maxSlots}, but ${needed} ${leastMax} slots.`);
  }
  const prefix = kubernetes.clusterId.read(settings) ?? "weir";
  const limits = {
    slotsEach,
    minSlots,
    maxSlots,
    idleTimeoutMs: options.idleTimeout.read(settings),
    registrationTimeoutMs: options.registrationTimeout.read(settings),
    adoptionTimeoutMs: options.adoptionTimeout.read(settings),
    retryIntervalMs: options.retryInterval.read(settings),
  };
  return new Fleet(limits, () => `${prefix}-taskmanager-${randomBytes(5).toString("hex")}`);
}

export function taskManagerArguments(id: string, jobManagerUrl: string, settings: Settings): string[] {
  const handedDown = HANDED_DOWN.filter(({ key }) => Object.hasOwn(settings, key));
  const defines = [`${taskManager.id.key}=${id}`, ...handedDown.map(({ key }) => `${key}=${settings[key]}`)];
  return [
    "taskmanager",
    ...["--jobmanager", options.jobManagerUrl.read(settings) ?? jobManagerUrl],
    ...["--slots", String(slotsOfEach(settings))],
    ...defines.flatMap((define) => ["-D", define]),
  ];
}
