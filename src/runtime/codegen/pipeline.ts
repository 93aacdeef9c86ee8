import { type Batch, BATCH_ROWS } from "../../data/batch.js";
import { shapeOf } from "../../expr/code/column-operand.js";
import type { ColumnRef } from "../../expr/expr.js";
import type { FunctionContext } from "../../functions/definition.js";
import { NO_ROWS, type Operator } from "../operators/operator.js";
import { RowCode } from "./row-code.js";
import type { Sieve } from "./sieves/sieve.js";
import { MAX_SELECTED_ROWS, Sieves } from "./sieves/sieves.js";

/** A step that looks at one row at a time, and so can be fused with its neighbours. */
export interface Step {
  /** The most rows that one row can turn into. */
  readonly fanOut: number;
  /** The most candidates that one row may have to look at, if that is more. */
  readonly work?: number;
  readonly sieves?: readonly Sieve[];
  write(row: RowCode): void;
}

/** Where the rows of a fused loop end up. */
export interface Terminal {
  /** Writes the innermost code, which must run `COUNT_PRODUCED` for each row or group that it stores. */
  write(row: RowCode): void;
  /** Makes room for this many more, so that the loop never has to. */
  reserve(count: number): void;
  /** What can be handed on after a run of the loop. */
  drain(run: Run): Iterable<Batch>;
  endOfKeys?(): Iterable<Batch>;
  finish(): Iterable<Batch>;
}

export interface Run {
  readonly input: Batch;
  readonly produced: number;
  /** If each of a stretch of input rows was produced exactly once, the first of them. */
  readonly unbrokenFrom: number | null;
}

/**
 * Goes through the selected rows from position `start` until they end or it has produced `enough`, and returns where it
 * stopped. Nothing but that may follow the loop: V8 would leave optimised code there on every call, and never optimise
 * the function as a whole.
 */
type Loop = (
  input: Batch,
  base: number,
  selected: Uint16Array,
  start: number,
  end: number,
  enough: number,
  tally: Int32Array,
) => number;

interface ShapeCode {
  readonly sieves: Sieves;
  readonly loop: Loop;
}

/** A run visits no more rows than this, joined ones included, before the task gets its turn back. */
const MAX_ROWS_PER_RUN = 2 ** 21;

export function fanOutOf(steps: readonly Step[]): number {
  return steps.reduce((product, step) => product * step.fanOut, 1);
}

/** Steps and a terminal fused into one loop, which is generated anew for each shape of input batch. */
export class Pipeline implements Operator {
  readonly satisfied: boolean;
  private readonly fanOut: number;
  private readonly stride: number;
  private readonly tally = new Int32Array(1);
  private readonly codeByShape = new Map<string, ShapeCode>();

  constructor(
    private readonly inputColumns: readonly ColumnRef[],
    private readonly steps: readonly Step[],
    private readonly terminal: Terminal,
    private readonly context: FunctionContext,
  ) {
    this.satisfied = fanOutOf(steps) === 0;
    this.fanOut = fanOutOf(steps.filter((step) => step.fanOut > 0));
    const work = this.fanOut * Math.max(1, ...steps.map((step) => (step.work ?? 1) / Math.max(step.fanOut, 1)));
    this.stride = Math.min(Math.ceil(MAX_ROWS_PER_RUN / work), MAX_SELECTED_ROWS);
  }

  *process(input: Batch): Iterable<Batch> {
    const { fanOut, stride, terminal, tally } = this;
    const { sieves, loop } = this.codeFor(input);
    for (let next = 0; next < input.length; next += stride) {
      const { base, rows, count } = sieves.select(input, next, Math.min(stride, input.length - next));
      const enough = Math.min(BATCH_ROWS, count * fanOut);
      for (let start = 0; start < count;) {
        // The loop stops between input rows, so the last one may overshoot by its whole fan-out.
        terminal.reserve(enough + fanOut);
        tally[0] = 0;
        const end = loop(input, base, rows, start, count, enough, tally);
        const produced = tally[0];
        const isUnbroken = fanOut === 1 && produced === rows[end - 1] - rows[start] + 1;
        yield* terminal.drain({ input, produced, unbrokenFrom: isUnbroken ? base + rows[start] : null });
        start = end;
      }
      if (next + stride < input.length) yield NO_ROWS;
    }
  }

  endOfKeys(): Iterable<Batch> {
    return this.terminal.endOfKeys?.() ?? [];
  }

  finish(): Iterable<Batch> {
    return this.terminal.finish();
  }

  private codeFor(input: Batch): ShapeCode {
    const shape = input.columns.map(shapeOf).join();
    const code = this.codeByShape.get(shape) ?? this.generate(input);
    this.codeByShape.set(shape, code);
    return code;
  }

  private generate(sample: Batch): ShapeCode {
    const row = new RowCode(this.context);
    row.writer.line("let at = start | 0, produced = 0;");
    row.writer.block("", () => {
      row.loop("for (const last = end | 0, limit = enough | 0, first = base | 0; at < last && produced < limit; at++)");
      row.writer.line("const row = (first + selected[at]) | 0;");
      row.addSource({ batch: sample, isInput: true, position: "row" }, this.inputColumns);
      for (const step of this.steps) step.write(row);
      this.terminal.write(row);
    });
    row.writer.line("return at;");
    const sieves = this.steps.flatMap((step) => step.sieves ?? []);
    return {
      sieves: new Sieves(sieves, this.inputColumns, this.context),
      loop: row.writer.compile("fusedLoop", ["input", "base", "selected", "start", "end", "enough", "tally"]),
    };
  }
}
