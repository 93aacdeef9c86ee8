import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { shapeOf } from "../../expr/code/column-operand.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { FunctionContext } from "../../functions/definition.js";
import { NO_ROWS, type Operator } from "../operators/operator.js";
import { RowCode } from "./row-code.js";

/** A step that looks at one row at a time, and so can be fused with its neighbours. */
export interface Step {
  /** The most rows that one row can turn into. */
  readonly fanOut: number;
  /** The most candidates that one row may have to look at, if that is more. */
  readonly work?: number;
  write(row: RowCode): void;
}

/** Where the rows of a fused loop end up. */
export interface Terminal {
  /** Writes the innermost code, which must add 1 to `produced` for each row or group that it stores. */
  write(row: RowCode): void;
  /** Makes room for this many more, so that the loop never has to. */
  reserve(count: number): void;
  /** What can be handed on after a run of the loop. */
  drain(run: Run): Iterable<Batch>;
  finish(): Iterable<Batch>;
}

export interface Run {
  readonly input: Batch;
  readonly start: number;
  readonly end: number;
  readonly produced: number;
  readonly fanOut: number;
}

type Loop = (input: Batch, start: number, end: number, enough: number) => Pick<Run, "end" | "produced">;

/** A run visits no more rows than this, joined ones included, before the task gets its turn back. */
const MAX_ROWS_PER_RUN = 2 ** 21;
const MAX_INPUT_ROWS_PER_RUN = 2 ** 16;

export function fanOutOf(steps: readonly Step[]): number {
  return steps.reduce((product, step) => product * step.fanOut, 1);
}

/** Steps and a terminal fused into one loop, which is generated anew for each shape of input batch. */
export class Pipeline implements Operator {
  readonly satisfied: boolean;
  private readonly fanOut: number;
  private readonly stride: number;
  private readonly loopByShape = new Map<string, Loop>();

  constructor(
    private readonly inputColumns: readonly ColumnRef[],
    private readonly steps: readonly Step[],
    private readonly terminal: Terminal,
    private readonly context: FunctionContext,
  ) {
    this.satisfied = fanOutOf(steps) === 0;
    this.fanOut = fanOutOf(steps.filter((step) => step.fanOut > 0));
    const work = this.fanOut * Math.max(1, ...steps.map((step) => (step.work ?? 1) / Math.max(step.fanOut, 1)));
    this.stride = Math.min(Math.ceil(MAX_ROWS_PER_RUN / work), MAX_INPUT_ROWS_PER_RUN);
  }

  *process(input: Batch): Iterable<Batch> {
    const { fanOut, stride, terminal } = this;
    const loop = this.loopFor(input);
    const enough = Math.min(BATCH_ROWS, input.length * fanOut);
    for (let start = 0; start < input.length;) {
      // The loop stops between input rows, so the last one may overshoot by its whole fan-out.
      terminal.reserve(enough + fanOut);
      const { end, produced } = loop(input, start, Math.min(start + stride, input.length), enough);
      yield* terminal.drain({ input, start, end, produced, fanOut });
      start = end;
      if (start < input.length) yield NO_ROWS;
    }
  }

  finish(): Iterable<Batch> {
    return this.terminal.finish();
  }

  private loopFor(input: Batch): Loop {
    const shape = input.columns.map(shapeOf).join();
    const loop = this.loopByShape.get(shape) ?? this.generate(input);
    this.loopByShape.set(shape, loop);
    return loop;
  }

  private generate(sample: Batch): Loop {
    const row = new RowCode(this.context);
    row.writer.line("let row = start | 0, produced = 0;");
    row.writer.block("", () => {
      row.loop("for (const last = end | 0, limit = enough | 0; row < last && produced < limit; row++)");
      row.addSource({ batch: sample, isInput: true, position: "row" }, this.inputColumns);
      for (const step of this.steps) step.write(row);
      this.terminal.write(row);
    });
    row.writer.line("return { end: row, produced };");
    return row.writer.compile("fusedLoop", ["input", "start", "end", "enough"]);
  }
}
