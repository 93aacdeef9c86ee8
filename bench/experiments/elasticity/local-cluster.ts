import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Settings } from "../../../src/options/option.js";
import type { JobReport } from "../../../src/runtime/cluster/report.js";
import type { VertexMetrics } from "../../../src/runtime/cluster/stream/stream-metrics.js";

const CLI = createRequire(import.meta.url).resolve("#entry/cli");

const CHECKPOINTS = { "execution.checkpointing.dir": "checkpoints", "execution.checkpointing.interval": "1 s" };

/** A job manager for one stream, and its task managers, as processes on loopback. */
export class LocalCluster {
  private readonly folder = mkdtempSync(join(tmpdir(), "weir-elasticity-"));
  private readonly processes: ChildProcessWithoutNullStreams[] = [];
  private log = "";
  private url = "";
  private job = "";

  /** Resolves once the job has completed a checkpoint. */
  async start(script: string, settings: Settings, taskManagers: number): Promise<void> {
    writeFileSync(join(this.folder, "job.sql"), script);
    const defines = Object.entries({ ...CHECKPOINTS, ...settings }).map(([key, value]) => `--define=${key}=${value}`);
    this.spawn("jobmanager", "--port=0", "--job=job.sql", ...defines);
    this.url = await this.until(() => /http:\/\/127\.0\.0\.1:\d+(?=\s)/.exec(this.log)?.[0]);
    for (let count = 0; count < taskManagers; count++)
      this.spawn("taskmanager", `--jobmanager=${this.url}`, "--slots=1");
    this.job = await this.until(async () => (await this.get<{ jobs: { id: string }[] }>("/jobs")).jobs.at(0)?.id);
    await this.reportOnce(({ stream }) => stream!.completedCheckpoints > 0);
  }

  reportOnce(holds: (report: JobReport) => boolean): Promise<JobReport> {
    return this.until(async () => {
      const report = await this.get<JobReport>(`/weir/v1/jobs/${this.job}/report`);
      return holds(report) ? report : undefined;
    });
  }

  async metrics(): Promise<VertexMetrics[]> {
    return (await this.get<{ vertices: VertexMetrics[] }>(`/weir/v1/jobs/${this.job}/metrics`)).vertices;
  }

  /** With a last checkpoint, which commits all of the output. */
  async stopJob(): Promise<void> {
    const [jobManager] = this.processes;
    jobManager.kill("SIGTERM");
    await once(jobManager, "exit");
  }

  async close(): Promise<void> {
    await Promise.all(this.processes.filter((child) => child.kill("SIGKILL")).map((child) => once(child, "exit")));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private spawn(...args: string[]): void {
    const child = spawn(process.execPath, [CLI, ...args, `--define=io.tmp.dirs=${this.folder}`], { cwd: this.folder });
    child.stderr.setEncoding("utf8").on("data", (text: string) => (this.log += text));
    this.processes.push(child);
  }

  private async get<T>(path: string): Promise<T> {
    const response = await fetch(this.url + path);
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  private async until<T>(find: () => T | undefined | Promise<T | undefined>): Promise<T> {
    for (;;) {
      if (this.processes.some(({ exitCode }) => exitCode !== null)) throw new Error(`The cluster ended:\n${this.log}`);
      const found = await find();
      if (found !== undefined) return found;
      await sleep(100);
    }
  }
}
