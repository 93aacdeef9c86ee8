import { clusterLabels, podLabels } from "../../runtime/cluster/providers/kubernetes/conventions.js";
import { EXIT } from "../flags.js";
import { type ClusterSpec, namesOf, optionKey, PORT, SCRIPT_KEY, TEMPLATE_KEY } from "./cluster-spec.js";
import { jobManagerPod, taskManagerPod } from "./pods.js";
import { toYaml } from "./yaml.js";

const RBAC = "rbac.authorization.k8s.io";

/** In the order in which they are to be applied. The same cluster always gives the same manifests. */
export function manifestsOf(spec: ClusterSpec): object[] {
  const { name, namespace } = spec;
  const names = namesOf(spec);
  const object = (apiVersion: string, kind: string, objectName: string, body: object = {}): object => ({
    apiVersion,
    kind,
    metadata: { name: objectName, namespace, labels: clusterLabels(name) },
    ...body,
  });
  const optionValues = Object.values(spec.settings).map((value, index) => [optionKey(index), value] as const);

  return [
    object("v1", "ServiceAccount", name),
    object(`${RBAC}/v1`, "Role", name, {
      rules: [
        { apiGroups: [""], resources: ["pods"], verbs: ["create", "list", "delete"] },
        { apiGroups: [""], resources: ["secrets"], resourceNames: [names.token], verbs: ["get", "update"] },
        { apiGroups: ["coordination.k8s.io"], resources: ["leases"], resourceNames: [name], verbs: ["get", "update"] },
      ],
    }),
    object(`${RBAC}/v1`, "RoleBinding", name, {
      roleRef: { apiGroup: RBAC, kind: "Role", name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    }),
    // Both start empty and are filled by the leader, because the right to create cannot be limited to one name.
    object("coordination.k8s.io/v1", "Lease", name),
    object("v1", "Secret", names.token),
    // Any script or option may hold a password.
    object("v1", "Secret", names.job, {
      stringData: { [SCRIPT_KEY]: spec.script, ...Object.fromEntries(optionValues) },
    }),
    object("v1", "ConfigMap", names.template, { data: { [TEMPLATE_KEY]: toYaml(taskManagerPod(spec)) } }),
    object("v1", "Service", name, {
      spec: { selector: podLabels(name, "jobmanager"), ports: [{ name: "rest", port: PORT }] },
    }),
    // Without `completions`, a Job replaces pods until one succeeds.
    object("batch/v1", "Job", name, {
      spec: {
        parallelism: 1 + spec.standbys,
        // Evictions and lost leaderships add up over a stream's life, and must not end it.
        backoffLimit: 1_000_000,
        podFailurePolicy: {
          rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [EXIT.failure, EXIT.usage] } }],
        },
        template: jobManagerPod(spec),
      },
    }),
  ];
}
