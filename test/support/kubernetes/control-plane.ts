import { type ChildProcess, execFile, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { vi } from "vitest";
import { freePort, HOST } from "../../../scripts/kafka/broker.js";
import { condaEnvironment } from "../conda.js";

export const KUBERNETES = condaEnvironment(["kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"]);

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", userGroups: ["system:serviceaccounts"] }],
};

/** A real etcd, API server with RBAC, Job controller and garbage collector, on loopback. */
export class ControlPlane {
  readonly folder = mkdtempSync(join(tmpdir(), "weir-kubernetes-"));
  readonly adminKubeconfig = this.path("admin.json");
  private readonly adminToken = randomUUID();
  private readonly processes: ChildProcess[] = [];
  private url: string;
  private agent: Agent;

  async start() {
    const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
    const [clientUrl, peerUrl] = [client, peer].map((each) => `http://${HOST}:${each}`);
    this.url = `https://${HOST}:${port}`;
    this.launch("etcd", {
      "data-dir": this.path("etcd"),
      "listen-client-urls": clientUrl,
      "advertise-client-urls": clientUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
      "unsafe-no-fsync": true,
    });
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const key = this.write("accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
    this.launch("kube-apiserver", {
      "etcd-servers": clientUrl,
      "bind-address": HOST,
      "advertise-address": HOST,
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "cert-dir": this.folder,
      "authorization-mode": "RBAC",
      "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
      "token-auth-file": this.write("tokens.csv", `${this.adminToken},admin,admin,system:masters\n`),
      "service-account-issuer": this.url,
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "service-cluster-ip-range": "127.254.0.0/24",
      "audit-policy-file": this.write("audit.json", JSON.stringify(AUDIT_POLICY)),
      "audit-log-path": this.path("audit.log"),
    });
    const isReady = async () => {
      this.agent = new Agent({ ca: readFileSync(this.path("apiserver.crt")), keepAlive: true });
      await this.request("GET", "/readyz");
    };
    await vi.waitFor(isReady, { timeout: 100_000, interval: 250 }).catch(() => {
      throw new Error(readFileSync(this.path("kube-apiserver.log"), "utf8").slice(-3000));
    });
    this.launch("kube-controller-manager", {
      kubeconfig: this.write("admin.json", this.kubeconfig(this.adminToken)),
      controllers: "job,garbagecollector,serviceaccount",
      "leader-elect": false,
      "secure-port": 0,
    });
  }

  async stop() {
    const running = this.processes.filter((child) => child.kill("SIGKILL"));
    await Promise.all(running.map((child) => once(child, "exit")));
    this.agent?.destroy();
    rmSync(this.folder, { recursive: true });
  }

  /** As the administrator. */
  async request(method: string, path: string, body?: object) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${this.adminToken}`, "content-type": type };
    const sent = request(this.url + path, { method, headers, agent: this.agent }).end(JSON.stringify(body));
    const [response] = await once(sent, "response");
    const answer = await text(response);
    if (response.statusCode >= 300) throw Object.assign(new Error(answer), { status: response.statusCode });
    return answer.startsWith("{") ? JSON.parse(answer) : answer;
  }

  async kubectl(args: string[], input = "") {
    const own = ["--kubeconfig", this.adminKubeconfig, "--cache-dir", this.path("cache")];
    const running = promisify(execFile)(join(KUBERNETES, "bin", "kubectl"), [...own, ...args]);
    running.child.stdin.end(input);
    return (await running).stdout;
  }

  /** By default it admits only pods that meet the strictest Pod Security Standard. */
  async createNamespace(name: string, standard = "restricted") {
    const labels = Object.fromEntries(
      ["enforce", "warn"].map((mode) => [`pod-security.kubernetes.io/${mode}`, standard]),
    );
    await this.request("POST", "/api/v1/namespaces", { metadata: { name, labels } });
    await vi.waitFor(() => this.request("GET", `/api/v1/namespaces/${name}/serviceaccounts/default`), 60_000);
  }

  /** A kubeconfig with a service account's token, and no other rights. */
  async kubeconfigOf(namespace: string, account: string) {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    return this.kubeconfig((await this.request("POST", path, { spec: {} })).status.token, namespace);
  }

  /** What the service accounts of a namespace have asked for, such as "list pods", and the answers' codes. */
  requestsFrom(namespace: string) {
    const events = readFileSync(this.path("audit.log"), "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return events
      .filter(({ user }) => user.groups.includes(`system:serviceaccounts:${namespace}`))
      .map(({ verb, objectRef, responseStatus }) => ({
        what: `${verb} ${objectRef?.resource}`,
        code: responseStatus.code,
      }));
  }

  private kubeconfig(token: string, namespace?: string) {
    return JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server: this.url, "certificate-authority": this.path("apiserver.crt") } }],
      users: [{ name: "test", user: { token } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
      "current-context": "test",
    });
  }

  private launch(program: string, flags: Record<string, unknown>) {
    const log = openSync(this.path(`${program}.log`), "w");
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.processes.push(spawn(join(KUBERNETES, "bin", program), args, { stdio: ["ignore", log, log] }));
  }

  private path(name: string) {
    return join(this.folder, name);
  }

  private write(name: string, content: string | Buffer) {
    writeFileSync(this.path(name), content);
    return this.path(name);
  }
}
