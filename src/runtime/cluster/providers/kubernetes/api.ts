import { existsSync } from "node:fs";
import type * as Client from "@kubernetes/client-node";
import { messageOf, WeirError } from "../../../../common/errors.js";
import { kubernetes } from "../../../../options/deployment-options.js";
import type { Settings } from "../../../../options/option.js";

const SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const REQUEST_TIMEOUT_MS = 10_000;

/** A refusal by the API server, or with no `status`, a failure to reach it. */
export class KubernetesError extends WeirError {
  override name = "KubernetesError";

  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export interface KubernetesApi {
  readonly clusterId: string;
  readonly namespace: string;
  readonly core: Client.CoreV1Api;
  readonly coordination: Client.CoordinationV1Api;
  readonly parseYaml: (text: string) => unknown;
  /** The present, in the form that a Lease takes. */
  readonly microTime: () => Client.V1MicroTime;
  /** Makes one request, with a time limit. `purpose` completes "Cannot …". Throws only `KubernetesError`. */
  call<T>(purpose: string, request: (options: Client.ConfigurationOptions) => Promise<T>, limitMs?: number): Promise<T>;
}

export async function openKubernetes(settings: Settings): Promise<KubernetesApi> {
  const clusterId = kubernetes.clusterId.read(settings);
  if (clusterId === undefined) throw new WeirError(`Set '${kubernetes.clusterId.key}' to name the cluster.`);
  const file = kubernetes.configFile.read(settings);
  if (file === undefined && !(process.env.KUBERNETES_SERVICE_HOST && existsSync(SERVICE_ACCOUNT_TOKEN))) {
    throw new WeirError(
      `This is not a pod with a service account. Set '${kubernetes.configFile.key}' to a kubeconfig.`,
    );
  }
  const client = await loadClient();
  const config = new client.KubeConfig();
  if (file === undefined) config.loadFromCluster();
  else loadKubeconfig(config, file);
  return {
    clusterId,
    namespace:
      kubernetes.namespace.read(settings) ?? config.getContextObject(config.currentContext)?.namespace ?? "default",
    core: config.makeApiClient(client.CoreV1Api),
    coordination: config.makeApiClient(client.CoordinationV1Api),
    parseYaml: client.loadYaml,
    microTime: () => new client.V1MicroTime(),
    async call(purpose, request, limitMs = REQUEST_TIMEOUT_MS) {
      const timeLimit: Client.ObservableMiddleware = {
        pre(context) {
          context.setSignal(AbortSignal.timeout(Math.ceil(limitMs)));
          return new client.Observable(Promise.resolve(context));
        },
        post: (context) => new client.Observable(Promise.resolve(context)),
      };
      try {
        return await request({ middleware: [timeLimit], middlewareMergeStrategy: "append" });
      } catch (error) {
        if (error instanceof client.ApiException) {
          throw new KubernetesError(`Cannot ${purpose}: ${reasonIn(error.body) ?? `HTTP ${error.code}`}`, error.code);
        }
        const timedOut = error instanceof Error && error.name === "AbortError";
        throw new KubernetesError(`Cannot ${purpose}: ${timedOut ? "Kubernetes did not answer" : messageOf(error)}`);
      }
    },
  };
}

export function hasStatus(error: unknown, ...statuses: readonly number[]): boolean {
  return error instanceof KubernetesError && statuses.some((status) => status === error.status);
}

async function loadClient(): Promise<typeof Client> {
  try {
    return await import("@kubernetes/client-node");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw error;
    throw new WeirError("Kubernetes needs a package that is not installed. Run: npm install @kubernetes/client-node@1");
  }
}

function loadKubeconfig(config: Client.KubeConfig, file: string): void {
  try {
    config.loadFromFile(file);
  } catch (error) {
    // The parser's further lines quote the file, which holds credentials.
    throw new WeirError(`Cannot read the kubeconfig ${file}: ${messageOf(error).split("\n")[0]}`);
  }
  if (config.getCurrentCluster() === null) throw new WeirError(`The kubeconfig ${file} has no current cluster.`);
}

function reasonIn(body: unknown): string | undefined {
  try {
    return ((typeof body === "string" ? JSON.parse(body) : body) as { message?: string }).message;
  } catch {
    return undefined;
  }
}
