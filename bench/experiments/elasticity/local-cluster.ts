import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ProcessCluster } from "../../../scripts/cluster.js";
import type { Settings } from "../../../src/options/option.js";
import type { JobReport } from "../../../src/runtime/cluster/report.js";
import type { VertexMetrics } from "../../../src/runtime/cluster/stream/stream-metrics.js";

const CHECKPOINTS = { "execution.checkpointing.dir": "checkpoints", "execution.checkpointing.interval": "1 s" };

/** A job manager for one stream, and its task managers, as processes on loopback. */
export class LocalCluster {
  private readonly cluster = new ProcessCluster({ args: ["--job=job.sql"] });
  private job = "";

  /** Resolves once the job has completed a checkpoint. */
  async start(script: string, settings: Settings, taskManagers: number): Promise<void> {
    const { cluster } = this;
    writeFileSync(join(cluster.directory, "job.sql"), script);
    await cluster.startJobManager({ ...CHECKPOINTS, ...settings });
    for (let count = 0; count < taskManagers; count++) cluster.launchTaskManager();
    this.job = await this.until(
      async () => (await this.cluster.rest<{ jobs: { id: string }[] }>("/jobs")).jobs.at(0)?.id,
    );
    await this.reportOnce(({ stream }) => stream!.completedCheckpoints > 0);
  }

  reportOnce(holds: (report: JobReport) => boolean): Promise<JobReport> {
    return this.until(async () => {
      const report = await this.cluster.rest<JobReport>(`/weir/v1/jobs/${this.job}/report`);
      return holds(report) ? report : undefined;
    });
  }

  async metrics(): Promise<VertexMetrics[]> {
    return (await this.cluster.rest<{ vertices: VertexMetrics[] }>(`/weir/v1/jobs/${this.job}/metrics`)).vertices;
  }

  /** With a last checkpoint, which commits all of the output. */
  async stopJob(): Promise<void> {
    this.cluster.jobManager.signal("SIGTERM");
    await this.cluster.jobManager.exited;
  }

  close(): Promise<void> {
    return this.cluster.close();
  }

  private async until<T>(find: () => T | undefined | Promise<T | undefined>): Promise<T> {
    for (;;) {
      const ended = [this.cluster.jobManager, ...this.cluster.taskManagers].find(({ hasEnded }) => hasEnded);
      if (ended !== undefined) throw new Error(`The cluster ended:\n${ended.log}`);
      const found = await find();
      if (found !== undefined) return found;
      await sleep(100);
    }
  }
}
