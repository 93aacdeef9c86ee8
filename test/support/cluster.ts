import { onTestFinished } from "vitest";
import { type ClusterOptions, ProcessCluster } from "../../scripts/cluster.js";
import { openTarget } from "../../src/client/open-target.js";
import type { Target } from "../../src/client/target.js";
import { startWeir } from "./processes.js";

export { type ClusterOptions, Daemon, PATIENTLY } from "../../scripts/cluster.js";

/** A cluster of processes, with the clients that tests use on it. */
export class TestCluster extends ProcessCluster {
  private readonly targets: Target[] = [];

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

  override async close(): Promise<void> {
    await super.close();
    await Promise.allSettled(this.targets.map((target) => target.close()));
  }
}

/** A cluster that is closed when the current test ends. To share one, use `TestCluster` in `beforeAll`. */
export function startCluster(options?: ClusterOptions): Promise<TestCluster> {
  const cluster = new TestCluster(options);
  onTestFinished(() => cluster.close());
  return cluster.start();
}
