import type { Batch } from "../../data/batch.js";
import { Lease } from "../../data/memory.js";
import { createChain } from "./chain.js";
import { withLiveColumns } from "./live-columns.js";
import type { ChainContext, Operator } from "./operator.js";
import { Sequence } from "./sequence.js";

export interface OperatorFigures {
  /** Those that it gave. */
  rows: number;
  ms: number;
  peakBytes: number;
  spilledBytes: number;
}

export interface TaskProfile {
  readonly inputRows: number;
  /** One for each of the vertex's operators. */
  readonly operators: readonly OperatorFigures[];
  /** Known only for a batch task that has its slot to itself. */
  readonly inputMs?: number;
  readonly outputMs?: number;
}

type Measurable = Partial<Record<"process" | "finish" | "endOfKeys" | "onWatermark" | "onClock", unknown>>;

const STEPS = ["process", "finish", "endOfKeys", "onWatermark", "onClock"] as const;

/** Measures one task's operators for EXPLAIN ANALYZE. Each gets a loop of its own, since a fused one has only one time. */
export class Profiler {
  private readonly operators: OperatorFigures[] = [];
  private inputRows = 0;
  private outputMs = 0;

  /** The clock stands still while the task waits. */
  constructor(private readonly clockMs: () => number) {}

  /** Time that no operator took, and that did not go to handing rows on, went to reading. */
  result(busyMs: number | undefined): TaskProfile {
    const { inputRows, operators, outputMs } = this;
    if (busyMs === undefined) return { inputRows, operators };
    const inputMs = operators.reduce((left, { ms }) => left - ms, busyMs - outputMs);
    return { inputRows, operators, inputMs: Math.max(0, inputMs), outputMs };
  }

  /** Stands in for `createChain`. */
  readonly createChain: typeof createChain = async (vertex, context) => {
    const live = withLiveColumns(vertex.operators, vertex.outputColumns);
    if (live.length === 0) return createChain(vertex, context);
    const operators: Operator[] = [];
    let { inputColumns } = vertex;
    for (const [at, { operator, after }] of live.entries()) {
      const outputColumns = at === live.length - 1 ? vertex.outputColumns : after;
      const part = { inputColumns, operators: [operator], outputColumns };
      operators.push(await this.measure(context, (own) => createChain(part, own)));
      inputColumns = outputColumns;
    }
    return new Sequence(operators);
  };

  /** Makes the vertex's next operator, with a lease of its own. */
  async measure<Made extends Measurable>(
    context: ChainContext,
    create: (context: ChainContext) => Promise<Made> | Made,
  ): Promise<Made> {
    const figures = { rows: 0, ms: 0, peakBytes: 0, spilledBytes: 0 };
    this.operators.push(figures);
    let heldBytes = 0;
    const partOf = (whole: Lease): Lease =>
      new Lease((bytes) => {
        whole.hold(bytes);
        figures.peakBytes = Math.max(figures.peakBytes, (heldBytes += bytes));
      });
    const spilledSoFar = (): number => context.spill?.file.byteLength ?? 0;
    const [startMs, spilledBefore] = [this.clockMs(), spilledSoFar()];
    const made = await create({
      ...context,
      memory: partOf(context.memory),
      buildFrom: (edge, build, overflow) =>
        context.buildFrom(edge, (batches, memory) => build(batches, partOf(memory)), overflow),
    });
    figures.ms = this.clockMs() - startMs;
    figures.spilledBytes = spilledSoFar() - spilledBefore;
    for (const name of STEPS) {
      const step = made[name] as ((...args: unknown[]) => Iterable<Batch>) | undefined;
      if (step !== undefined)
        made[name] = (...args: unknown[]) => timed(() => step.apply(made, args), figures, spilledSoFar);
    }
    return made;
  }

  /** Counts the rows that enter the whole chain, and the time that the task spends on those that leave it. */
  atEnds<Chain extends Measurable>(chain: Chain): Chain {
    for (const name of ["process", "finish", "endOfKeys"] as const) {
      const step = chain[name] as ((...args: [Batch?]) => Iterable<Batch>) | undefined;
      if (step === undefined) continue;
      chain[name] = (...args: [Batch?]) => {
        this.inputRows += args[0]?.length ?? 0;
        return this.handOn(step.apply(chain, args));
      };
    }
    return chain;
  }

  private *handOn(batches: Iterable<Batch>): Iterable<Batch> {
    for (const batch of batches) {
      const startMs = this.clockMs();
      yield batch;
      this.outputMs += this.clockMs() - startMs;
    }
  }
}

function* timed(step: () => Iterable<Batch>, figures: OperatorFigures, spilledSoFar: () => number): Iterable<Batch> {
  let [startMs, spilledBefore] = [performance.now(), spilledSoFar()];
  const pause = (): void => {
    figures.ms += performance.now() - startMs;
    figures.spilledBytes += spilledSoFar() - spilledBefore;
  };
  for (const batch of step()) {
    pause();
    figures.rows += batch.length;
    yield batch;
    [startMs, spilledBefore] = [performance.now(), spilledSoFar()];
  }
  pause();
}
