import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { openTarget } from "../../src/client/open-target.js";
import type { Target } from "../../src/client/target.js";
import { CLI, startWeir } from "./processes.js";

type Settings = Record<string, string | number>;

export const PATIENTLY = { timeout: 100_000, interval: 20 };

/** A `weir` process that may outlive a test. `log` has both of its outputs. */
export class Daemon {
  log = "";
  readonly child: ChildProcess;
  readonly exited: Promise<number | null>;

  constructor(args: readonly string[], settings: Settings, cwd: string, env: Record<string, string> = {}) {
    const flags = Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
    const isolated = { TZ: "UTC", WEIR_TOKEN: "", WEIR_CACHE_DIR: join(cwd, "cache") };
    this.child = spawn(process.execPath, [CLI, ...args, ...flags], {
      cwd,
      env: { ...process.env, ...isolated, ...env },
    });
    for (const output of [this.child.stdout, this.child.stderr]) {
      output.setEncoding("utf8").on("data", (text) => (this.log += text));
    }
    this.exited = new Promise((resolve) => this.child.on("close", resolve));
  }

  /** Waits until the log has matched so many times, and gives the last of those. Fails at once if the process ends. */
  async logs(pattern: RegExp | string, times = 1): Promise<RegExpMatchArray> {
    const find = () => [...this.log.matchAll(new RegExp(pattern, "g"))][times - 1];
    let hasEnded = false;
    void this.exited.then(() => (hasEnded = true));
    await vi.waitUntil(() => hasEnded || find(), PATIENTLY).catch(() => undefined);
    return find() ?? Promise.reject(new Error(`No ${pattern} in this log:\n${this.log}`));
  }

  signal(name: NodeJS.Signals): void {
    this.child.kill(name);
  }

  kill(): Promise<number | null> {
    this.signal("SIGKILL");
    return this.exited;
  }
}

export type TestTaskManager = Daemon & { id: string; temporaryDirectory: string };

export interface ClusterOptions {
  /** The slots of each task manager. */
  taskManagers?: number[];
  /** For the job manager. */
  settings?: Settings;
  taskManagerSettings?: Settings;
  /** More for `weir jobmanager`, such as `--job`. */
  args?: string[];
  /** For every process. */
  env?: Record<string, string>;
  /** Where the job manager and clients run. By default a new folder. */
  directory?: string;
}

/** A job manager and task managers, as real processes on loopback. Each has its own working and temporary folder. */
export class TestCluster {
  url = "";
  jobManager: Daemon;
  readonly taskManagers: TestTaskManager[] = [];
  readonly directory: string;
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "weir-test-")));
  private readonly targets: Target[] = [];

  constructor(private readonly options: ClusterOptions = {}) {
    this.directory = options.directory ?? this.folder("work");
  }

  async start(): Promise<this> {
    await this.startJobManager();
    await Promise.all((this.options.taskManagers ?? []).map((slots) => this.addTaskManager(slots)));
    return this;
  }

  /** Called again after the job manager has ended, it takes the same port. */
  async startJobManager(more: Settings = {}): Promise<void> {
    const { settings, args = [], env } = this.options;
    const port = this.url === "" ? "0" : new URL(this.url).port;
    const folders = {
      "io.tmp.dirs": this.folder("jobmanager"),
      "high-availability.storageDir": join(this.root, "records"),
    };
    const all = { ...folders, ...settings, ...more };
    this.jobManager = new Daemon(["jobmanager", "--port", port, ...args], all, this.directory, env);
    [this.url] = await this.jobManager.logs(/https?:\/\/127\.0\.0\.1:\d+/);
  }

  /** Waits until it has registered. Its id is `tm-0`, `tm-1` and so on. */
  async addTaskManager(slots = 1, settings: Settings = {}): Promise<TestTaskManager> {
    const taskManager = this.launchTaskManager(slots, settings);
    await taskManager.logs(/registered at/);
    return taskManager;
  }

  launchTaskManager(slots = 1, settings: Settings = {}, env: Record<string, string> = {}): TestTaskManager {
    const id = `tm-${this.taskManagers.length}`;
    const temporaryDirectory = this.folder(`${id}-results`);
    const own = { "taskmanager.resource-id": id, "io.tmp.dirs": temporaryDirectory };
    const daemon = new Daemon(
      ["taskmanager", "--jobmanager", this.url, "--slots", String(slots)],
      { ...own, ...this.options.taskManagerSettings, ...settings },
      this.folder(id),
      { ...this.options.env, ...env },
    );
    const taskManager = Object.assign(daemon, { id, temporaryDirectory });
    this.taskManagers.push(taskManager);
    return taskManager;
  }

  /** The command line with `--target`, for the current test. */
  startWeir(args: readonly string[]) {
    return startWeir([...args, "--target", this.url], { cwd: this.directory, env: this.options.env });
  }

  /** A session for `runSql`, in UTC. Relative paths count from this process's folder. */
  async openSession(settings: Record<string, string> = {}, ca?: string): Promise<Target> {
    const target = await openTarget({
      target: this.url,
      settings: { "table.local-time-zone": "UTC", ...settings },
      token: this.options.env?.WEIR_TOKEN,
      ca,
    });
    this.targets.push(target);
    return target;
  }

  /** The JSON that a REST route answers. */
  async rest(path: string, method = "GET", body?: unknown) {
    const token = this.options.env?.WEIR_TOKEN;
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text === "" ? undefined : JSON.parse(text);
  }

  async close(): Promise<void> {
    await Promise.all([this.jobManager, ...this.taskManagers].map((daemon) => daemon?.kill()));
    await Promise.allSettled(this.targets.map((target) => target.close()));
    rmSync(this.root, { recursive: true, force: true });
  }

  private folder(name: string): string {
    return mkdtempSync(join(this.root, `${name}-`));
  }
}

/** A cluster that is closed when the current test ends. To share one, use `TestCluster` in `beforeAll`. */
export function startCluster(options?: ClusterOptions): Promise<TestCluster> {
  const cluster = new TestCluster(options);
  onTestFinished(() => cluster.close());
  return cluster.start();
}
