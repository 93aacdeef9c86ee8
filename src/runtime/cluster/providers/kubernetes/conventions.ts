// What the printed manifests and the pods that a job manager makes must agree on.

export const TOKEN_KEY = "token";

export const POD_IP = { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } };

export function clusterLabels(clusterId: string): Record<string, string> {
  return { "app.kubernetes.io/name": "weir", "app.kubernetes.io/instance": clusterId };
}

export function podLabels(clusterId: string, component: "jobmanager" | "taskmanager"): Record<string, string> {
  return { ...clusterLabels(clusterId), "app.kubernetes.io/component": component };
}

export function tokenVariable(secret: string): { name: string; valueFrom: object } {
  return { name: "WEIR_TOKEN", valueFrom: { secretKeyRef: { name: secret, key: TOKEN_KEY } } };
}

/** Kubernetes would replace `$(NAME)` in a container's arguments, and `$$` by `$`. */
export function literalArgument(text: string): string {
  return text.replaceAll("$", () => "$$");
}
