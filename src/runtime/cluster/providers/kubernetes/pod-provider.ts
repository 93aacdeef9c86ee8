import { readFile } from "node:fs/promises";
import type { V1Container, V1EnvVar, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { messageOf, WeirError } from "../../../../common/errors.js";
import { kubernetes } from "../../../../options/deployment-options.js";
import type { Settings } from "../../../../options/option.js";
import type { ProvidedTaskManager, ResourceProvider, TaskManagerLaunch } from "../resource-provider.js";
import { hasStatus, type KubernetesApi } from "./api.js";
import { literalArgument, podLabels, POD_IP, tokenVariable } from "./conventions.js";

type Template = V1Pod & { spec: V1PodSpec };

/** Runs each task manager as a pod of its own, which Kubernetes does not restart: the fleet replaces it. */
export class PodProvider implements ResourceProvider {
  private constructor(
    private readonly api: KubernetesApi,
    private readonly template: Template,
    private readonly settings: Settings,
  ) {}

  static async open(api: KubernetesApi, settings: Settings, hasToken: boolean): Promise<PodProvider> {
    if (hasToken && kubernetes.tokenSecret.read(settings) === undefined) {
      throw new WeirError(`Set '${kubernetes.tokenSecret.key}' to the Secret from which pods get the cluster's token.`);
    }
    return new PodProvider(api, await readTemplate(api, settings), settings);
  }

  async start(launch: TaskManagerLaunch): Promise<void> {
    const { core, namespace } = this.api;
    const body = this.podOf(launch);
    await this.api.call(`create the pod ${launch.id}`, (options) =>
      core.createNamespacedPod({ namespace, body }, options),
    );
  }

  async stop(name: string): Promise<void> {
    const { core, namespace } = this.api;
    try {
      await this.api.call(`delete the pod ${name}`, (options) =>
        core.deleteNamespacedPod({ namespace, name }, options),
      );
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  async list(): Promise<ProvidedTaskManager[]> {
    const { core, namespace, clusterId } = this.api;
    const labels = Object.entries(podLabels(clusterId, "taskmanager"));
    const labelSelector = labels.map(([key, value]) => `${key}=${value}`).join(",");
    const pods = await this.api.call("list pods", (options) =>
      core.listNamespacedPod({ namespace, labelSelector }, options),
    );
    return pods.items.map(describe);
  }

  private podOf({ id, args }: TaskManagerLaunch): V1Pod {
    const { metadata, spec } = this.template;
    const [main, ...sidecars] = spec.containers;
    const owner = kubernetes.owner.read(this.settings);
    const tokenSecret = kubernetes.tokenSecret.read(this.settings);
    const ours: V1EnvVar[] = [POD_IP, ...(tokenSecret === undefined ? [] : [tokenVariable(tokenSecret)])];
    const address = ["bind-host", "host"].flatMap((key) => ["-D", `taskmanager.${key}=$(${POD_IP.name})`]);
    const container: V1Container = {
      ...main,
      args: [...args.map(literalArgument), ...address],
      env: [...(main.env ?? []).filter(({ name }) => !ours.some((variable) => variable.name === name)), ...ours],
    };
    return {
      metadata: {
        name: id,
        labels: { ...metadata?.labels, ...podLabels(this.api.clusterId, "taskmanager") },
        annotations: metadata?.annotations,
        ownerReferences: owner && [owner],
      },
      spec: {
        automountServiceAccountToken: false,
        ...spec,
        restartPolicy: "Never",
        containers: [container, ...sidecars],
      },
    };
  }
}

async function readTemplate(api: KubernetesApi, settings: Settings): Promise<Template> {
  const file = kubernetes.podTemplate.read(settings);
  let pod: V1Pod | undefined;
  try {
    if (file !== undefined) pod = api.parseYaml(await readFile(file, "utf8")) as V1Pod | undefined;
  } catch (error) {
    throw new WeirError(`Cannot read the pod template ${file}: ${messageOf(error).split("\n")[0]}`);
  }
  const containers = pod?.spec?.containers;
  if (file !== undefined && !Array.isArray(containers)) {
    throw new WeirError(`The pod template ${file} must be a Pod with spec.containers.`);
  }
  const [main = { name: "taskmanager" }, ...sidecars] = containers ?? [];
  const image = main.image ?? kubernetes.image.read(settings);
  if (image === undefined) throw new WeirError(`Set '${kubernetes.image.key}' to the image of the task managers.`);
  return { ...pod, spec: { ...pod?.spec, containers: [{ ...main, image }, ...sidecars] } };
}

function describe({ metadata, spec, status }: V1Pod): ProvidedTaskManager {
  const state = status?.containerStatuses?.find(({ name }) => name === spec?.containers[0].name)?.state;
  const unscheduled = status?.conditions?.find(({ type, status }) => type === "PodScheduled" && status === "False");
  const exit = state?.terminated && `${state.terminated.reason ?? "Error"}, exit code ${state.terminated.exitCode}`;
  const phaseIsFinal = status?.phase === "Succeeded" || status?.phase === "Failed";
  return {
    id: metadata!.name!,
    ended: phaseIsFinal || exit !== undefined || metadata!.deletionTimestamp !== undefined,
    detail: exit ?? state?.waiting?.reason ?? unscheduled?.message ?? status?.message,
  };
}
