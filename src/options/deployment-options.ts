import { durationMs, integer, oneOf, text } from "./kinds.js";
import { option, type Option, type OptionKind, unsetOption } from "./option.js";

export const provider = {
  type: option(
    "resourcemanager.provider",
    oneOf("none", "process", "kubernetes", "module"),
    "none",
    "Where a job manager gets task managers. With none, others start them.",
  ),
  module: unsetOption("resourcemanager.provider.module", text, "The path of your own provider's JavaScript module."),
  jobManagerUrl: unsetOption(
    "resourcemanager.provider.jobmanager-url",
    text,
    "The URL at which provided task managers reach the job manager. Unless set, the one that it listens on.",
  ),
  minSlots: option("slotmanager.number-of-slots.min", integer(0), "0", "The slots that a provider keeps without jobs."),
  maxSlots: unsetOption(
    "slotmanager.number-of-slots.max",
    integer(1),
    "A provider adds no slots beyond this. Unless set, one per core for processes, and 32 for other providers.",
  ),
  idleTimeout: option(
    "resourcemanager.taskmanager-timeout",
    durationMs,
    "30 s",
    "A provided task manager that no job has needed for this long is stopped.",
  ),
  registrationTimeout: option(
    "resourcemanager.taskmanager-registration.timeout",
    durationMs,
    "5 min",
    "A provided task manager that has not registered by then is replaced.",
  ),
  adoptionTimeout: option(
    "resourcemanager.previous-worker.recovery.timeout",
    durationMs,
    "30 s",
    "The same, for one that an earlier job manager started.",
  ),
  retryInterval: option(
    "resourcemanager.start-worker.retry-interval",
    durationMs,
    "1 s",
    "The wait after a task manager fails to start. It doubles with each failure in a row, up to a minute.",
  ),
};

/** Kubernetes allows 63 characters in most names, and Weir appends to some. */
export const kubernetesName: OptionKind<string> = {
  expected: "at most 40 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen",
  parse: (value) => (/^[a-z]([a-z\d-]{0,38}[a-z\d])?$/.test(value) ? value : undefined),
};

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

const ownerReference: OptionKind<OwnerReference> = {
  expected: "apiVersion:…,kind:…,name:…,uid:…",
  parse(value) {
    const fields = new Map(value.split(",").map((field) => field.trim().split(":", 2) as [string, string]));
    const [apiVersion, kind, name, uid] = ["apiVersion", "kind", "name", "uid"].map((field) => fields.get(field));
    return apiVersion && kind && name && uid && fields.size === 4 ? { apiVersion, kind, name, uid } : undefined;
  },
};

export const kubernetes = {
  clusterId: unsetOption("kubernetes.cluster-id", kubernetesName, "The name of the cluster's Lease and pods."),
  namespace: unsetOption(
    "kubernetes.namespace",
    text,
    "Where they are. Unless set, the namespace of the job manager's pod or of the kubeconfig's context.",
  ),
  configFile: unsetOption(
    "kubernetes.config.file",
    text,
    "A kubeconfig. Unless set, Weir uses its pod's service account, and looks nowhere else.",
  ),
  image: unsetOption("kubernetes.container.image.ref", text, "The image of task managers, if no template names it."),
  podTemplate: unsetOption(
    "kubernetes.pod-template-file.taskmanager",
    text,
    "A Pod in YAML, from which task managers are made. Its first container's command must be `weir`.",
  ),
  owner: unsetOption(
    "kubernetes.owner.reference",
    ownerReference,
    "The object that runs the job manager. Deleting it deletes the task managers, and a new one runs a finished job anew.",
  ),
  tokenSecret: unsetOption(
    "kubernetes.token-secret",
    text,
    "The Secret whose key `token` is the cluster's token. If it is empty, the job manager fills it with a random one.",
  ),
};

export const highAvailability = {
  type: option(
    "high-availability.type",
    oneOf("none", "kubernetes"),
    "none",
    "With kubernetes, a job manager stands by until it holds the cluster's Lease.",
  ),
  leaseDuration: option(
    "high-availability.kubernetes.leader-election.lease-duration",
    durationMs,
    "15 s",
    "A standby takes a Lease that has not been renewed for this long.",
  ),
  renewDeadline: option(
    "high-availability.kubernetes.leader-election.renew-deadline",
    durationMs,
    "10 s",
    "A leader that has not renewed its Lease for this long exits. It must be less than the lease duration.",
  ),
  retryPeriod: option(
    "high-availability.kubernetes.leader-election.retry-period",
    durationMs,
    "2 s",
    "How often the leader renews the Lease, and standbys read it. It must be less than the renew deadline.",
  ),
};

export const DEPLOYMENT_OPTIONS: readonly Option<unknown>[] = [provider, kubernetes, highAvailability].flatMap(
  (group) => Object.values<Option<unknown>>(group),
);
