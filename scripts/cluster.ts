// A cluster of real processes on loopback, for tests and benchmarks.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const CLI = createRequire(import.meta.url).resolve("#entry/cli");

export const PATIENTLY = { timeout: 100_000, interval: 20 };

export type Settings = Readonly<Record<string, string | number>>;
type Environment = Readonly<Record<string, string>>;

/** A `weir` process. `log` has both of its outputs. */
export class Daemon {
  log = "";
  hasEnded = false;
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<number | null>;

  constructor(args: readonly string[], settings: Settings, cwd: string, env: Environment = {}) {
    const flags = Object.entries(settings).flatMap(([key, value]) => ["-D", `${key}=${value}`]);
    const isolated = { TZ: "UTC", WEIR_TOKEN: "", WEIR_CACHE_DIR: join(cwd, "cache") };
    this.child = spawn(process.execPath, [CLI, ...args, ...flags], {
      cwd,
      env: { ...process.env, ...isolated, ...env },
    });
    for (const output of [this.child.stdout, this.child.stderr]) {
      output.setEncoding("utf8").on("data", (text: string) => (this.log += text));
    }
    this.exited = new Promise((resolve) => this.child.on("close", resolve));
    void this.exited.then(() => (this.hasEnded = true));
  }

  /** Waits until the log has matched so many times, and gives the last of those. Fails at once if the process ends. */
  async logs(pattern: RegExp | string, times = 1): Promise<RegExpMatchArray> {
    for (const endMs = performance.now() + PATIENTLY.timeout; ; await sleep(PATIENTLY.interval)) {
      const match = [...this.log.matchAll(new RegExp(pattern, "g"))].at(times - 1);
      if (match !== undefined) return match;
      if (this.hasEnded || performance.now() > endMs) throw new Error(`No ${pattern} in this log:\n${this.log}`);
    }
  }

  signal(name: NodeJS.Signals): void {
    this.child.kill(name);
  }

  kill(): Promise<number | null> {
    this.signal("SIGKILL");
    return this.exited;
  }
}

export type TaskManagerDaemon = Daemon & { readonly id: string; readonly temporaryDirectory: string };

export interface ClusterOptions {
  /** The slots of each task manager. */
  readonly taskManagers?: readonly number[];
  /** For the job manager. */
  readonly settings?: Settings;
  readonly taskManagerSettings?: Settings;
  /** More for `weir jobmanager`, such as `--job`. */
  readonly args?: readonly string[];
  /** For every process. */
  readonly env?: Environment;
  /** Where the job manager and clients run. By default a new folder. */
  readonly directory?: string;
}

/** A job manager and task managers. Each has its own working and temporary folder. */
export class ProcessCluster {
  url = "";
  jobManager!: Daemon;
  readonly taskManagers: TaskManagerDaemon[] = [];
  readonly directory: string;
  /** Holds all folders of the cluster's own. */
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "weir-cluster-")));

  constructor(protected readonly options: ClusterOptions = {}) {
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
  async addTaskManager(slots = 1, settings: Settings = {}): Promise<TaskManagerDaemon> {
    const taskManager = this.launchTaskManager(slots, settings);
    await taskManager.logs(/registered at/);
    return taskManager;
  }

  launchTaskManager(slots = 1, settings: Settings = {}, env: Environment = {}): TaskManagerDaemon {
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

  /** The JSON that a REST route answers. */
  async rest<Answer>(path: string, method = "GET", body?: unknown): Promise<Answer> {
    const token = this.options.env?.WEIR_TOKEN;
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return (text === "" ? undefined : JSON.parse(text)) as Answer;
  }

  async close(): Promise<void> {
    await Promise.all([this.jobManager, ...this.taskManagers].map((daemon) => daemon?.kill()));
    rmSync(this.root, { recursive: true, force: true });
  }

  private folder(name: string): string {
    return mkdtempSync(join(this.root, `${name}-`));
  }
}
