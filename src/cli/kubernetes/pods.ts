import { security } from "../../options/cluster-options.js";
import { highAvailability, kubernetes, provider } from "../../options/deployment-options.js";
import type { Settings } from "../../options/option.js";
import { slotRequestTimeout } from "../../options/scaling-options.js";
import { POD_IP, podLabels } from "../../runtime/cluster/providers/kubernetes/conventions.js";
import { type ClusterSpec, namesOf, optionKey, PORT, SCRIPT_KEY, TEMPLATE_KEY } from "./cluster-spec.js";

/** The user `node` of the image. */
const USER_ID = 1000;
const FOLDERS = { job: "/etc/weir/job", template: "/etc/weir/template", data: "/data" };
const FOR_EVER = 2 ** 31 - 1;

/**
 * Passes if the process itself closes a connection. Every route needs the token, which rules out an HTTP probe, and
 * the kernel answers a TCP probe even for a process that hangs.
 */
const ANSWERS = {
  exec: { command: ["node", "-e", `require('net').connect(${PORT}, process.env.${POD_IP.name}).end().resume()`] },
  timeoutSeconds: 3,
};

/** A job that gave up waiting for pods would fail the Job for good. The user's own options come after this. */
const DEFAULTS = { [slotRequestTimeout.key]: "-1" };

/** The options that tie the job manager to the other manifests. Kubernetes fills in each `$(…)`. */
export function ownSettings(spec: ClusterSpec): Settings {
  const scheme = security.certificateFile.read(spec.settings) === undefined ? "http" : "https";
  return {
    "rest.bind-address": "0.0.0.0",
    "rest.port": String(PORT),
    [highAvailability.type.key]: "kubernetes",
    [provider.type.key]: "kubernetes",
    [provider.jobManagerUrl.key]: `${scheme}://${spec.name}:${PORT}`,
    [kubernetes.clusterId.key]: spec.name,
    [kubernetes.tokenSecret.key]: namesOf(spec).token,
    [kubernetes.podTemplate.key]: `${FOLDERS.template}/${TEMPLATE_KEY}`,
    [kubernetes.owner.key]: `apiVersion:batch/v1,kind:Job,name:${spec.name},uid:$(JOB_UID)`,
  };
}

export function jobManagerPod(spec: ClusterSpec): object {
  const names = namesOf(spec);
  const labels = podLabels(spec.name, "jobmanager");
  const userKeys = Object.keys(spec.settings);
  const defines = [
    ...Object.entries({ ...DEFAULTS, ...ownSettings(spec) }).map(([key, value]) => `${key}=${value}`),
    ...userKeys.map((key, index) => `${key}=$(${optionKey(index)})`),
  ];
  const container = {
    name: "jobmanager",
    args: ["jobmanager", `--job=${FOLDERS.job}/${SCRIPT_KEY}`, ...defines.map((define) => `--define=${define}`)],
    env: [
      POD_IP,
      {
        name: "JOB_UID",
        valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']" } },
      },
      ...userKeys
        .map((_, index) => optionKey(index))
        .map((key) => ({ name: key, valueFrom: { secretKeyRef: { name: names.job, key } } })),
    ],
    ports: [{ name: "rest", containerPort: PORT }],
    // A standby does not listen. It stays "starting", and so out of the Service, until it leads.
    startupProbe: { tcpSocket: { port: PORT }, periodSeconds: 1, failureThreshold: FOR_EVER },
    readinessProbe: { ...ANSWERS, periodSeconds: 3, failureThreshold: 2 },
    livenessProbe: { ...ANSWERS, periodSeconds: 10, failureThreshold: 6 },
    resources: { requests: { cpu: "250m", memory: "512Mi" } },
  };
  const apart = { labelSelector: { matchLabels: labels }, topologyKey: "kubernetes.io/hostname" };
  return {
    metadata: { labels },
    spec: {
      serviceAccountName: spec.name,
      restartPolicy: "Never",
      affinity: {
        podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: apart }] },
      },
      ...podSpec(spec, container, [
        { name: "job", path: FOLDERS.job, source: { secret: { secretName: names.job } } },
        { name: "template", path: FOLDERS.template, source: { configMap: { name: names.template } } },
      ]),
    },
  };
}

export function taskManagerPod(spec: ClusterSpec): object {
  const requests = { cpu: String(spec.slotsEach), memory: `${spec.slotsEach}Gi` };
  return { apiVersion: "v1", kind: "Pod", spec: podSpec(spec, { name: "taskmanager", resources: { requests } }, []) };
}

interface Mount {
  readonly name: string;
  readonly path: string;
  readonly source: object;
}

/** Meets the "restricted" Pod Security Standard. */
function podSpec(spec: ClusterSpec, container: object, own: readonly Mount[]): object {
  const data = spec.claim === undefined ? { emptyDir: {} } : { persistentVolumeClaim: { claimName: spec.claim } };
  const mounts = [
    ...own,
    { name: "data", path: FOLDERS.data, source: data },
    { name: "tmp", path: "/tmp", source: { emptyDir: {} } },
  ];
  const envFrom = spec.environmentSecrets.map((name) => ({ secretRef: { name } }));
  return {
    // A Service named weir would otherwise set variables that begin with WEIR_.
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER_ID,
      runAsGroup: USER_ID,
      fsGroup: USER_ID,
      fsGroupChangePolicy: "OnRootMismatch",
      seccompProfile: { type: "RuntimeDefault" },
    },
    containers: [
      {
        ...container,
        image: spec.image,
        command: ["weir"],
        workingDir: FOLDERS.data,
        envFrom: envFrom.length > 0 ? envFrom : undefined,
        volumeMounts: mounts.map(({ name, path }) => ({ name, mountPath: path })),
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ["ALL"] },
        },
      },
    ],
    volumes: mounts.map(({ name, source }) => ({ name, ...source })),
  };
}
