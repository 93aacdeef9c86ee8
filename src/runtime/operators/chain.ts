import { required } from "../../common/assert.js";
import type { Assignment, ColumnRef, Expr } from "../../expr/expr.js";
import type { JobVertex } from "../../planner/job-graph.js";
import type { HashJoinOperator, PhysicalOperator } from "../../planner/operators.js";
import { Emit } from "../codegen/emit.js";
import { fanOutOf, Pipeline, type Step, type Terminal } from "../codegen/pipeline.js";
import { expandStep, filterStep, projectStep } from "../codegen/row-steps.js";
import { HashAggregate } from "./aggregate/hash-aggregate.js";
import { BuildRows, givesBuildRows } from "./join/build-rows.js";
import { buildJoinTable, type JoinTable } from "./join/join-table.js";
import { Probe } from "./join/probe.js";
import { Limit } from "./limit.js";
import { type LiveOperator, narrowBuildSide, withLiveColumns } from "./live-columns.js";
import type { ChainContext, Operator } from "./operator.js";
import { over } from "./over/over.js";
import { Sequence } from "./sequence.js";
import { sort } from "./sort.js";
import { bytesToBuild, SpilledJoin } from "./spill/spilled-join.js";
import { timeWindow } from "./time-window.js";
import { TopN } from "./top-n.js";
import { unnest } from "./unnest.js";

/** A loop reserves room for the worst case, so joins whose worst cases multiply beyond this get a loop each. */
const MAX_FUSED_FAN_OUT = 2 ** 16;
/** V8 does not optimise very long functions. */
const MAX_FUSED_STEPS = 32;

/** Turns a vertex's input batches into batches of its output columns. */
export async function createChain(
  vertex: Pick<JobVertex, "inputColumns" | "operators" | "outputColumns">,
  context: ChainContext,
): Promise<Operator> {
  const chain = new ChainBuilder(vertex.inputColumns, context);
  for (const live of withLiveColumns(withPlainArguments(vertex.operators), vertex.outputColumns)) await chain.add(live);
  return chain.finish(vertex.outputColumns);
}

/** Collects steps for one fused loop until it meets an operator that needs whole batches. */
class ChainBuilder {
  private readonly operators: Operator[] = [];
  private steps: Step[] = [];

  constructor(
    /** The columns of the batches that the last of `operators` gives. */
    private columns: readonly ColumnRef[],
    private readonly context: ChainContext,
  ) {}

  async add({ operator, before, after }: LiveOperator): Promise<void> {
    const { context } = this;
    switch (operator.kind) {
      case "filter":
        return this.fuse(filterStep(operator), before);
      case "project":
        return this.fuse(projectStep(operator), before);
      case "expand":
        return this.fuse(expandStep(operator), before);
      case "hash-join":
        return this.join(operator, before, after);
      case "aggregate": {
        const results = operator.aggregates.map((call) => call.output);
        return this.endLoop(new HashAggregate(operator, context), [...operator.keys, ...results]);
      }
      case "unnest": {
        const added = operator.ordinality === null ? [operator.item] : [operator.item, operator.ordinality];
        const carried = after.filter((column) => !added.some(({ id }) => id === column.id));
        return this.append(unnest(operator), [...carried, operator.collection as ColumnRef], [...carried, ...added]);
      }
      case "time-window":
        return this.append(timeWindow(operator, before, context), before, [...before, operator.start, operator.end]);
      case "over":
        return this.append(over(operator, before, context), before, [
          ...before,
          ...operator.calls.map((call) => call.output),
        ]);
      case "sort":
        return this.append(sort(operator, before, context), before, before);
      case "top-n":
        return this.append(new TopN(operator, before, context), before, before);
      case "limit":
        return this.append(new Limit(operator), before, before);
    }
  }

  finish(output: readonly ColumnRef[]): Operator {
    this.materialise(output);
    return new Sequence(this.operators);
  }

  private async join(
    whole: HashJoinOperator,
    before: readonly ColumnRef[],
    after: readonly ColumnRef[],
  ): Promise<void> {
    const { join, withoutSpareColumns } = narrowBuildSide(whole, after);
    const { spill } = this.context;
    const table = await this.context.buildFrom<JoinTable | SpilledJoin>(
      join.buildEdge,
      (batches, memory) => buildJoinTable(join, batches.map(withoutSpareColumns), memory),
      spill && {
        admit: (lease, bytes, rows) => spill.admit(lease, bytesToBuild(bytes, rows), rows),
        open: () => {
          const value = new SpilledJoin(join, before, after, this.context, spill);
          return { value, add: (batch) => value.addBuildRows(withoutSpareColumns(batch)) };
        },
      },
    );
    if (table instanceof SpilledJoin) return this.append(table, before, after);
    const matched = givesBuildRows(join) ? this.context.memory.allocate(Uint8Array, table.length) : null;
    this.fuse(new Probe(join, table, matched), before);
    if (matched !== null) this.append(new BuildRows(join, table, matched, after), after, after);
  }

  private fuse(step: Step, live: readonly ColumnRef[]): void {
    const multiplies = step.fanOut > 1 && fanOutOf(this.steps) > 1;
    const tooWide = multiplies && fanOutOf([...this.steps, step]) > MAX_FUSED_FAN_OUT;
    if (tooWide || this.steps.length === MAX_FUSED_STEPS) this.materialise(live);
    this.steps.push(step);
  }

  private append(operator: Operator, input: readonly ColumnRef[], output: readonly ColumnRef[]): void {
    this.materialise(input);
    this.operators.push(operator);
    this.columns = output;
  }

  /** Makes the chain so far give batches of exactly these columns. */
  private materialise(wanted: readonly ColumnRef[]): void {
    if (this.steps.length > 0) return this.endLoop(new Emit(wanted), wanted);
    const indexById = new Map(this.columns.map(({ id }, index) => [id, index]));
    const indexes = wanted.map(({ id }) => required(indexById, id));
    this.operators.push({
      process: ({ length, columns }) => [{ length, columns: indexes.map((index) => columns[index]) }],
      finish: () => [],
    });
    this.columns = wanted;
  }

  private endLoop(terminal: Terminal, output: readonly ColumnRef[]): void {
    this.operators.push(new Pipeline(this.columns, this.steps, terminal, this.context));
    this.steps = [];
    this.columns = output;
  }
}

/** Moves the expressions of operators that generate no code into a projection before them, under ids of their own. */
function withPlainArguments(operators: readonly PhysicalOperator[]): PhysicalOperator[] {
  let nextId = -1;
  return operators.flatMap((operator): PhysicalOperator[] => {
    const assignments: Assignment[] = [];
    const asColumn = (expr: Expr): ColumnRef => {
      if (expr.kind === "column") return expr;
      const output: ColumnRef = { kind: "column", id: nextId--, name: "argument", type: expr.type };
      assignments.push({ output, expr });
      return output;
    };
    const plain = (expr: Expr): Expr => (expr.kind === "literal" ? expr : asColumn(expr));
    if (operator.kind === "unnest") operator = { ...operator, collection: asColumn(operator.collection) };
    if (operator.kind === "over") {
      const calls = operator.calls.map((call) => ({
        ...call,
        args: call.args.map(plain),
        filter: call.filter && plain(call.filter),
      }));
      operator = { ...operator, calls };
    }
    return assignments.length > 0 ? [{ kind: "project", assignments }, operator] : [operator];
  });
}
