import type { Batch } from "../../data/batch.js";
import type { Lease } from "../../data/memory.js";
import { MemoryBudget } from "../../data/memory-budget.js";
import { slicesOf } from "../../data/slice.js";
import type { Operator } from "../operators/operator.js";
import { SpillFile } from "../operators/spill/spill-file.js";
import { SpillSpace } from "../operators/spill/spill-space.js";
import { BuildSides } from "./build-sides.js";
import type { BlockingInput, TaskEnd, TaskMetrics, TaskOutput } from "./protocol.js";
import type { TaskEnvironment } from "./task-environment.js";
import { END_OF_KEYS, TaskInput } from "./task-input.js";
import { TaskOutputs } from "./task-outputs.js";

/** One attempt: it pulls batches from its input through its chain of operators into its outputs. */
export class Task {
  private readonly input: TaskInput;
  private readonly outputs: TaskOutputs;
  private readonly memory: Lease;
  private readonly builds: BuildSides;
  private readonly spill: SpillSpace;
  private recordsIn = 0;

  /** Opens the task's channels, so that its peers may send before it runs. */
  constructor(private readonly environment: TaskEnvironment) {
    this.input = new TaskInput(environment);
    this.outputs = new TaskOutputs(environment);
    this.memory = environment.memory.lease();
    this.builds = new BuildSides(environment, this.memory, (edge) => this.input.blockingInput(edge));
    const { job, task, memory } = environment;
    const file = new SpillFile(job.pathFor(task, "spill"));
    this.spill = new SpillSpace(new MemoryBudget(memory, job.memoryBudgetBytes), file);
  }

  accept(input: BlockingInput): void {
    this.input.accept(input);
  }

  wake(): void {
    this.environment.control.wake();
  }

  /** Never rejects. */
  async run(): Promise<{ end: TaskEnd; metrics: TaskMetrics }> {
    const startMs = performance.now();
    const end = await this.execute().then(
      (output): TaskEnd => ({ kind: "finished", output }),
      (error) => this.abort(error),
    );
    this.memory.release();
    this.spill.file.delete();
    const { waitedMs } = this.environment.control;
    const metrics = {
      recordsIn: this.recordsIn + this.builds.records,
      recordsOut: this.outputs.records,
      busyMs: performance.now() - startMs - waitedMs.input - waitedMs.credit,
      backPressuredMs: waitedMs.credit,
      persistedBytes: this.outputs.persistedBytes,
      peakMemoryBytes: this.memory.peakBytes + this.builds.keptBytes,
      spilledBytes: this.spill.file.byteLength,
    };
    return { end, metrics };
  }

  private async execute(): Promise<TaskOutput> {
    const { vertex, job, services, control } = this.environment;
    const chain = await services.createChain(vertex, {
      ...job.context,
      memory: this.memory,
      spill: this.spill,
      buildFrom: (edge, build, overflow) => this.builds.from(edge, build, overflow),
    });
    await this.outputs.open(this.memory);
    await this.consume(chain);
    this.input.stop();
    if (!this.outputs.isAbandoned) await this.emit(chain.finish());
    await control.giveWay();
    this.input.discard();
    return this.outputs.finish();
  }

  private async consume(chain: Operator): Promise<void> {
    const isDone = (): boolean => chain.satisfied === true || this.outputs.isAbandoned;
    if (isDone()) return;
    // An aggregate looks at its size only after each batch.
    const aggregates = this.environment.vertex.operators.some(({ kind }) => kind === "aggregate");
    const stepRows = aggregates ? this.spill.stepRows : Infinity;
    for await (const batch of await this.input.open()) {
      this.recordsIn += batch.length;
      if (batch.length > stepRows) for (const rows of slicesOf(batch, stepRows)) await this.emit(chain.process(rows));
      else if (batch.length > 0) await this.emit(chain.process(batch));
      else if (batch === END_OF_KEYS) await this.emit(chain.endOfKeys?.() ?? []);
      if (isDone()) return;
      await this.environment.control.giveWay();
    }
  }

  private async emit(batches: Iterable<Batch>): Promise<void> {
    for (const batch of batches) {
      if (batch.length > 0) await this.outputs.write(batch);
      if (this.outputs.isAbandoned) return;
      await this.environment.control.giveWay();
    }
  }

  private async abort(error: unknown): Promise<TaskEnd> {
    try {
      this.input.discard();
      await this.outputs.abort();
    } catch {
      // The first error is the one to report, and the job's end removes whatever is left.
    }
    return this.environment.control.endFor(error);
  }
}
