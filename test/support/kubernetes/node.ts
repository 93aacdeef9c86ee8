import { type ChildProcess, execFile, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { constants } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { CLI } from "../processes.js";
import type { ControlPlane } from "./control-plane.js";

const SUBNET = `127.${randomInt(1, 250)}.${randomInt(250)}`;
let lastAddress = 0;
const newAddress = () => `${SUBNET}.${++lastAddress}`;

export interface RunningPod {
  readonly name: string;
  readonly labels: Record<string, string>;
  readonly address: string;
  readonly child: ChildProcess;
  log: string;
  ready: boolean;
  exitCode?: number;
}

/**
 * Stands in for the kubelet, kube-proxy and DNS of one namespace with one Service. Each pod's command runs as a
 * process, with a loopback address of its own in place of 0.0.0.0, folders in place of volumes, and a kubeconfig in
 * place of a mounted service account.
 */
export class Node {
  readonly pods: RunningPod[] = [];
  readonly serviceAddress = newAddress();
  private readonly proxy = createServer({ allowHalfOpen: true }, (socket) => this.forward(socket));
  private readonly base: string;
  private service;
  private syncing: Promise<void>;
  private stopped = false;

  constructor(
    private readonly plane: ControlPlane,
    private readonly namespace: string,
  ) {
    this.base = `/api/v1/namespaces/${namespace}`;
  }

  async start() {
    [this.service] = (await this.plane.request("GET", `${this.base}/services`)).items;
    await once(this.proxy.listen(this.service.spec.ports[0].port, this.serviceAddress), "listening");
    this.syncing = this.keepInSync();
  }

  async stop() {
    this.stopped = true;
    await this.syncing;
    this.proxy.close();
    await Promise.all(this.pods.filter(({ child }) => child.kill("SIGKILL")).map(({ child }) => once(child, "exit")));
  }

  /** The live pods of a component. */
  running(component: string) {
    return this.pods.filter(
      ({ labels, exitCode }) => exitCode === undefined && labels["app.kubernetes.io/component"] === component,
    );
  }

  get logs() {
    return this.pods.map(({ name, log, exitCode }) => `--- ${name} (${exitCode ?? "running"})\n${log}`).join("\n");
  }

  private async keepInSync() {
    for (; !this.stopped; await sleep(200)) {
      const { items } = await this.plane.request("GET", `${this.base}/pods`);
      const wanted = items.filter(({ metadata }) => metadata.deletionTimestamp === undefined);
      for (const pod of wanted) if (!this.pods.some(({ name }) => name === pod.metadata.name)) await this.run(pod);
      for (const { name, child } of this.pods) {
        if (!child.killed && !wanted.some(({ metadata }) => metadata.name === name)) child.kill("SIGTERM");
      }
    }
  }

  private async run({ metadata, spec }) {
    const [container] = spec.containers;
    const address = newAddress();
    const folder = join(this.plane.folder, this.namespace, metadata.name);
    const mounts = new Map<string, string>();
    for (const { name, mountPath } of container.volumeMounts) {
      mounts.set(
        mountPath,
        await this.mount(
          spec.volumes.find((volume) => volume.name === name),
          folder,
        ),
      );
    }
    const env = { TMPDIR: mounts.get("/tmp") };
    for (const { name, valueFrom } of container.env) env[name] = await this.valueOf(valueFrom, metadata, address);

    const args = container.args.map((arg: string) =>
      arg
        .replace(/=(\/.*)(?=\/[^/]*$)/, (whole, path) => (mounts.has(path) ? `=${mounts.get(path)}` : whole))
        .replace("0.0.0.0", address)
        .replace(`//${this.service.metadata.name}:`, `//${this.serviceAddress}:`)
        .replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name === undefined ? "$" : (env[name] ?? whole))),
    );
    if (spec.automountServiceAccountToken !== false) {
      writeFileSync(join(folder, "kubeconfig"), await this.plane.kubeconfigOf(this.namespace, spec.serviceAccountName));
      args.push(`--define=kubernetes.config.file=${join(folder, "kubeconfig")}`);
    }
    const child = spawn(process.execPath, [CLI, ...args], { cwd: mounts.get(container.workingDir), env });
    const pod: RunningPod = { name: metadata.name, labels: metadata.labels, address, child, log: "", ready: false };
    this.pods.push(pod);
    for (const output of [child.stdout, child.stderr]) output.on("data", (text) => (pod.log += text));
    const started = this.report(pod, container, "Running", { running: {} });
    child.on("close", async (code, signal) => {
      Object.assign(pod, { ready: false, exitCode: code ?? 128 + constants.signals[signal] });
      await started;
      await this.report(pod, container, code === 0 ? "Succeeded" : "Failed", {
        terminated: { exitCode: pod.exitCode },
      });
    });
    if (container.readinessProbe) void this.probe(pod, container, env);
  }

  private async mount({ name, secret, configMap, persistentVolumeClaim }, podFolder: string) {
    const folder = persistentVolumeClaim
      ? join(podFolder, "..", persistentVolumeClaim.claimName)
      : join(podFolder, name);
    mkdirSync(folder, { recursive: true });
    const path = secret ? `secrets/${secret.secretName}` : configMap && `configmaps/${configMap.name}`;
    const { data = {} } = path ? await this.plane.request("GET", `${this.base}/${path}`) : {};
    for (const key in data) writeFileSync(join(folder, key), data[key], secret ? "base64" : "utf8");
    return folder;
  }

  private async valueOf({ fieldRef, secretKeyRef }, { labels }, address: string) {
    if (fieldRef) return fieldRef.fieldPath === "status.podIP" ? address : labels[fieldRef.fieldPath.split("'")[1]];
    const { data } = await this.plane.request("GET", `${this.base}/secrets/${secretKeyRef.name}`);
    return Buffer.from(data[secretKeyRef.key], "base64").toString();
  }

  private async report({ name }: RunningPod, container, phase: string, state: object) {
    const status = { phase, containerStatuses: [{ name: container.name, state }] };
    await this.plane.request("PATCH", `${this.base}/pods/${name}/status`, { status }).catch((error) => {
      if (error.status !== 404 && !this.stopped) throw error;
    });
  }

  private async probe(pod: RunningPod, { startupProbe, readinessProbe }, env) {
    const passes = (attempt: Promise<unknown>) =>
      attempt.then(
        () => true,
        () => false,
      );
    for (let open = false; !open && pod.exitCode === undefined; await sleep(100)) {
      const socket = connect(startupProbe.tcpSocket.port, pod.address);
      open = await passes(once(socket, "connect"));
      socket.destroy();
    }
    const { exec, timeoutSeconds, periodSeconds, failureThreshold } = readinessProbe;
    for (let failures = 0; pod.exitCode === undefined;) {
      const period = sleep(periodSeconds * 1000);
      const run = promisify(execFile)(process.execPath, exec.command.slice(1), { env, timeout: timeoutSeconds * 1000 });
      failures = (await passes(run)) ? 0 : failures + 1;
      pod.ready = pod.exitCode === undefined && (failures === 0 || (pod.ready && failures < failureThreshold));
      await period;
    }
  }

  private forward(client: Socket) {
    const { selector, ports } = this.service.spec;
    const ready = this.pods.filter(
      ({ ready, labels }) => ready && Object.keys(selector).every((key) => labels[key] === selector[key]),
    );
    if (ready.length === 0) return client.resetAndDestroy();
    const server = connect({
      port: ports[0].targetPort,
      host: ready[randomInt(ready.length)].address,
      allowHalfOpen: true,
    });
    client.on("error", () => server.destroy()).pipe(server);
    server.on("error", () => client.destroy()).pipe(client);
  }
}
