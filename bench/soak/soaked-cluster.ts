import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Daemon, ProcessCluster } from "../../scripts/cluster.js";
import { endWithThisProcess } from "../../scripts/services.js";
import type { JobReport } from "../../src/runtime/cluster/report.js";
import { type DiskUsage, PROBE_FOLDER_VARIABLE, type ProcessUsage, usageOfFolder, usageOfProcess } from "./usage.js";

export const TASK_MANAGERS = 3;

const PROBE = pathToFileURL(createRequire(import.meta.url).resolve("#entry/bench/heap-probe"));

const SETTINGS = {
  "execution.checkpointing.dir": "checkpoints",
  "execution.checkpointing.interval": "1 s",
  "parallelism.default": TASK_MANAGERS,
  "pipeline.name": "soak",
};

export interface Sample {
  readonly seconds: number;
  readonly jobManager: ProcessUsage;
  /** Of the first one, which is never killed. */
  readonly taskManager: ProcessUsage;
  /** Checkpoints, job records, and every process's working and temporary folder. */
  readonly disk: DiskUsage;
  /** Missing while there is no job manager. */
  readonly lag?: number;
  readonly checkpoint?: number;
}

/** One job on a cluster whose processes can be killed, replaced and measured. */
export class SoakedCluster {
  private readonly probes = mkdtempSync(join(tmpdir(), "weir-soak-"));
  private readonly cluster = new ProcessCluster({
    settings: SETTINGS,
    env: { NODE_OPTIONS: `--import=${PROBE.href}`, [PROBE_FOLDER_VARIABLE]: this.probes },
  });
  private readonly taskManagers: Daemon[] = [];
  private readonly everyProcess: Daemon[] = [];
  private job = "";

  /** The logs of all processes, merged by their times. */
  get log(): string {
    const entries = this.everyProcess.flatMap(({ log }) => log.split(/^(?=\d{4}-)/m));
    return entries.sort().join("");
  }

  async start(script: string): Promise<void> {
    const { directory } = this.cluster;
    await this.startJobManager();
    for (let place = 0; place < TASK_MANAGERS; place++) this.startTaskManager(place);
    writeFileSync(join(directory, "job.sql"), script);
    const client = new Daemon(["run", "job.sql", "--detached", "--target", this.cluster.url], {}, directory);
    [this.job] = await client.logs(/[0-9a-f]{32}/);
    await client.exited;
  }

  async startJobManager(): Promise<void> {
    const started = this.cluster.startJobManager();
    this.adopt(this.cluster.jobManager);
    await started;
  }

  startTaskManager(place: number): void {
    this.taskManagers[place] = this.adopt(this.cluster.launchTaskManager());
  }

  killJobManager(): Promise<unknown> {
    return this.cluster.jobManager.kill();
  }

  killTaskManager(place: number): Promise<unknown> {
    return this.taskManagers[place].kill();
  }

  /** Rejects if the job has ended, or a process has without being killed. */
  async report(): Promise<JobReport | undefined> {
    const crashed = this.everyProcess.find(({ hasEnded, child }) => hasEnded && !child.killed);
    if (crashed !== undefined) throw new Error(`A process ended by itself:\n${crashed.log}`);
    const report = await this.cluster.rest<JobReport>(`/weir/v1/jobs/${this.job}/report`).catch(() => undefined);
    if (report !== undefined && report.state !== "RUNNING")
      throw new Error(`The job is ${report.state}. ${report.error}`);
    return report;
  }

  async sample(seconds: number): Promise<Sample> {
    const stream = (await this.report())?.stream;
    return {
      seconds,
      jobManager: usageOfProcess(this.cluster.jobManager.child.pid!, this.probes),
      taskManager: usageOfProcess(this.taskManagers[0].child.pid!, this.probes),
      disk: usageOfFolder(this.cluster.root),
      lag: stream?.lag ?? undefined,
      checkpoint: stream?.latestCheckpoint?.id,
    };
  }

  /** With a last checkpoint, which commits all of the output. */
  async stopJob(): Promise<void> {
    const client = new Daemon(["stop", this.job, "--target", this.cluster.url], {}, this.cluster.directory);
    if ((await client.exited) !== 0) throw new Error(`The job did not stop:\n${client.log}`);
  }

  async close(): Promise<void> {
    await this.cluster.close();
    rmSync(this.probes, { recursive: true, force: true });
  }

  private adopt(daemon: Daemon): Daemon {
    endWithThisProcess(daemon.child);
    this.everyProcess.push(daemon);
    return daemon;
  }
}
