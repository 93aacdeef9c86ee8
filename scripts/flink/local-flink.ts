import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, HOST } from "../kafka/broker.js";
import { endWithThisProcess } from "../services.js";
import { flinkClassPath } from "./install.js";

export interface LocalFlinkOptions {
  readonly slots: number;
  /** The most that the task manager's heap may grow to. */
  readonly heapMb?: number;
  /** For the task manager's JVM. By default, those of a quick start. */
  readonly jvmFlags?: readonly string[];
  /** More for its `config.yaml`. */
  readonly settings?: Readonly<Record<string, string>>;
}

const QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];
const OPENED_PACKAGES = ["lang", "util", "util.concurrent", "util.concurrent.atomic", "net", "io", "nio", "time"];
const START_TIMEOUT_MS = 300_000;
/** None of Flink's options reaches this limit, which is 10 s. */
const PATIENT_START = "-Dpekko.remote.classic.startup-timeout=300s";
const PATIENCE_KEYS = ["pekko.ask.timeout", "pekko.lookup.timeout", "heartbeat.timeout"];

/** A job manager, a task manager and a SQL Gateway on loopback, each in its own JVM. None outlives this process. */
export class LocalFlink {
  private readonly processes: { readonly java: ChildProcess; readonly exited: Promise<unknown> }[] = [];
  private log = "";

  private constructor(
    private readonly folder: string,
    /** What `--target` takes. */
    readonly target: string,
    /** The job manager's REST API. */
    readonly restUrl: string,
  ) {}

  static async start(options: LocalFlinkOptions): Promise<LocalFlink> {
    const { slots, heapMb = 512, jvmFlags = QUICK_START } = options;
    const classPath = await flinkClassPath();
    const ports = { rpc: await freePort(), rest: await freePort(), gateway: await freePort() };
    const folder = await mkdtemp(join(tmpdir(), "weir-flink-"));
    const flink = new LocalFlink(folder, `flink+http://${HOST}:${ports.gateway}`, `http://${HOST}:${ports.rest}`);
    try {
      const settings = { ...addresses(ports), ...resources(slots, heapMb), "io.tmp.dirs": folder, ...options.settings };
      const lines = Object.entries(settings).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
      await writeFile(join(folder, "config.yaml"), lines.join(""));
      const launch = (flags: readonly string[], mainClass: string, ...args: string[]): void =>
        flink.launch([...flags, "-cp", classPath, `org.apache.flink.${mainClass}`, ...args]);
      launch([...jvmFlags, `-Xmx${heapMb}m`], "runtime.taskexecutor.TaskManagerRunner", "--configDir", folder);
      const small = [...QUICK_START, "-Xms128m", "-Xmx1g"];
      launch(small, "runtime.entrypoint.StandaloneSessionClusterEntrypoint", "--configDir", folder);
      launch(small, "table.gateway.SqlGateway");
      await flink.untilReady(`http://${HOST}:${ports.gateway}`);
      return flink;
    } catch (error) {
      await flink.stop();
      throw error;
    }
  }

  /** The process that does a job's work. */
  get taskManagerPid(): number {
    return this.processes[0].java.pid as number;
  }

  async stop(): Promise<void> {
    for (const { java } of this.processes) java.kill("SIGKILL");
    await Promise.allSettled(this.processes.map(({ exited }) => exited));
    await rm(this.folder, { recursive: true, force: true });
  }

  private launch(args: readonly string[]): void {
    const opens = OPENED_PACKAGES.map((name) => `--add-opens=java.base/java.${name}=ALL-UNNAMED`);
    const java = spawn("java", [...opens, PATIENT_START, `-Djava.io.tmpdir=${this.folder}`, ...args], {
      cwd: this.folder,
      env: { ...process.env, FLINK_CONF_DIR: this.folder },
    });
    for (const output of [java.stdout, java.stderr]) {
      output.setEncoding("utf8").on("data", (text: string) => (this.log = (this.log + text).slice(-8000)));
    }
    endWithThisProcess(java);
    this.processes.push({ java, exited: once(java, "close") });
  }

  private async untilReady(gatewayUrl: string): Promise<void> {
    const answer = (url: string): Promise<string> =>
      fetch(url).then(
        (response) => response.text(),
        () => "",
      );
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (Date.now() < deadline && this.processes.every(({ java }) => (java.exitCode ?? java.signalCode) === null)) {
      const hasTaskManager = (await answer(`${this.restUrl}/overview`)).includes('"taskmanagers":1');
      if (hasTaskManager && (await answer(`${gatewayUrl}/v1/info`)) !== "") return;
      await sleep(250);
    }
    throw new Error(`Flink did not start:\n${this.log}`);
  }
}

function addresses(ports: Record<"rpc" | "rest" | "gateway", number>): Record<string, string | number> {
  const hostKeys = [
    ...["jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"],
    ...["rest.address", "rest.bind-address"],
    ...["sql-gateway.endpoint.rest.address", "sql-gateway.endpoint.rest.bind-address"],
  ];
  return {
    ...Object.fromEntries(hostKeys.map((key) => [key, HOST])),
    "jobmanager.rpc.port": ports.rpc,
    "rest.port": ports.rest,
    "sql-gateway.endpoint.rest.port": ports.gateway,
    "execution.target": "remote",
    "cluster.registration.error-delay": "500 ms",
    // For a machine that is busy with other tests.
    ...Object.fromEntries(PATIENCE_KEYS.map((key) => [key, "5 min"])),
  };
}

/** Flink's start scripts derive these from one total. */
function resources(slots: number, heapMb: number): Record<string, string | number> {
  const megabytes = {
    "framework.heap.size": 128,
    "framework.off-heap.size": 128,
    "task.heap.size": heapMb - 128,
    "task.off-heap.size": 0,
    "network.min": 64,
    "network.max": 64,
    "managed.size": 512 * slots,
    "jvm-metaspace.size": 256,
    "jvm-overhead.min": 192,
    "jvm-overhead.max": 192,
  };
  return {
    ...Object.fromEntries(Object.entries(megabytes).map(([key, size]) => [`taskmanager.memory.${key}`, `${size} mb`])),
    "taskmanager.numberOfTaskSlots": slots,
    "taskmanager.cpu.cores": slots,
  };
}
