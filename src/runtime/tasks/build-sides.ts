import { type Batch, byteSizeOf } from "../../data/batch.js";
import { Lease } from "../../data/memory.js";
import type { AnyVertex } from "../../planner/job-graph.js";
import type { BuildOverflow } from "../operators/operator.js";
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

  async from<T>(
    edge: number,
    build: (batches: readonly Batch[], memory: Lease) => T,
    overflow?: BuildOverflow<T>,
  ): Promise<T> {
    const { job, control } = this.environment;
    const input = await this.inputOf(edge);
    const version = input.files.map((file) => file.path).join();
    const kept = job.keptBuild(edge);
    if (kept?.version === version) return kept.value as T;

    const batches: Batch[] = [];
    const unbuilt = this.memory.part();
    let spilled: ReturnType<BuildOverflow<T>["open"]> | undefined;
    let [bytes, rows] = [0, 0];
    for await (const batch of readBlockingInput(input, this.environment)) {
      batches.push(batch);
      this.records += batch.length;
      [bytes, rows] = [bytes + byteSizeOf(batch), rows + batch.length];
      if (spilled === undefined && overflow?.admit(unbuilt, bytes, rows) === false) spilled = overflow.open();
      while (spilled !== undefined && batches.length > 0) {
        spilled.add(batches.shift()!);
        unbuilt.holdInAll(Math.floor((unbuilt.heldBytes * batches.length) / (batches.length + 1)));
        await control.giveWay();
      }
      await control.giveWay();
    }
    if (spilled !== undefined) return spilled.value;
    // The room stays taken while the table is built, and passes to the table as that counts itself.
    const buildOn = (memory: Lease): T =>
      build(
        batches,
        new Lease((added) => {
          unbuilt.holdInAll(Math.max(0, unbuilt.heldBytes - Math.max(0, added)));
          memory.hold(added);
        }),
      );
    try {
      return job.edge(edge).distribution.kind === "broadcast"
        ? this.keep(edge, version, buildOn)
        : buildOn(this.memory);
    } finally {
      unbuilt.release();
    }
  }

  private keep<T>(edge: number, version: string, buildOn: (memory: Lease) => T): T {
    const memory = this.environment.memory.lease();
    try {
      const value = buildOn(memory);
      this.environment.job.keepBuild(edge, { version, value, memory });
      this.keptBytes += memory.peakBytes;
      return value;
    } catch (error) {
      memory.release();
      throw error;
    }
  }
}
