import type { Batch } from "../../data/batch.js";
import type { Lease } from "../../data/memory.js";
import type { AnyVertex } from "../../planner/job-graph.js";
import type { BlockingInput } from "./protocol.js";
import type { TaskEnvironment } from "./task-environment.js";
import { readBlockingInput } from "./task-input.js";

/** Reads the build sides of one task's joins. */
export class BuildSides {
  records = 0;
  /** Leased by builds that outlive the task. */
  keptBytes = 0;

  constructor(
    private readonly environment: TaskEnvironment<AnyVertex>,
    private readonly memory: Lease,
    private readonly inputOf: (edge: number) => BlockingInput | Promise<BlockingInput>,
  ) {}

  async from<T>(edge: number, build: (batches: readonly Batch[], memory: Lease) => T): Promise<T> {
    const { job, control } = this.environment;
    const input = await this.inputOf(edge);
    const version = input.files.map((file) => file.path).join();
    const kept = job.keptBuild(edge);
    if (kept?.version === version) return kept.value as T;

    const batches: Batch[] = [];
    for await (const batch of readBlockingInput(input, this.environment)) {
      batches.push(batch);
      this.records += batch.length;
      await control.giveWay();
    }
    if (job.edge(edge).distribution.kind !== "broadcast") return build(batches, this.memory);
    const memory = this.environment.memory.lease();
    try {
      const value = build(batches, memory);
      job.keepBuild(edge, { version, value, memory });
      this.keptBytes += memory.peakBytes;
      return value;
    } catch (error) {
      memory.release();
      throw error;
    }
  }
}
