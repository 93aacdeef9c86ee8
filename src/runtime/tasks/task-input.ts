import { assert } from "../../common/assert.js";
import type { Batch } from "../../data/batch.js";
import { batchOf } from "../../data/builders.js";
import { typesOf } from "../../data/types.js";
import { evaluateConstant } from "../../expr/evaluate.js";
import type { Expr } from "../../expr/expr.js";
import type { AnyVertex, JobEdge, JobVertex } from "../../planner/job-graph.js";
import { InputGate } from "../exchange/input-gate.js";
import { readStoredRows, readSubpartition } from "../exchange/result-file.js";
import { ResultWriter } from "../exchange/result-writer.js";
import { NO_ROWS } from "../operators/operator.js";
import type { BlockingInput } from "./protocol.js";
import type { SlotJob } from "./slot-job.js";
import { openInputChannels, slotContextOf, type TaskEnvironment } from "./task-environment.js";

/** Follows the rows of a subpartition, whose keys are in no other. */
export const END_OF_KEYS: Batch = { length: 0, columns: [] };

/** With less from all producers, the groups fit in the processor's cache anyway. */
const MIN_BYTES_TO_READ_APART = 2 ** 20;

/** What a task reads: its share of a source, literal rows, or other tasks' output. */
export class TaskInput {
  private readonly complete = new Map<number, BlockingInput>();
  private readonly gate: InputGate;
  private aside: { readonly writer: ResultWriter; readonly append: (batch: Batch) => void } | null = null;

  constructor(private readonly environment: TaskEnvironment) {
    const { task, vertex, job } = environment;
    for (const input of task.inputs) this.accept(input);
    const pipelined = job.inputsOf(vertex).filter((edge) => edge.exchange === "pipelined");
    const channels = pipelined.flatMap((edge) => openInputChannels(environment, edge));
    const inOrder = pipelined.length === 1 && showsOrder(vertex) && canGatherInOrder(job, pipelined[0]);
    this.gate = new InputGate(channels, inOrder);
  }

  accept(input: BlockingInput): void {
    this.complete.set(input.edge, input);
    this.environment.control.wake();
  }

  /** An empty batch is only a chance to stop. */
  async open(): Promise<Iterable<Batch> | AsyncIterable<Batch>> {
    const { task, vertex, job, services } = this.environment;
    const { input } = vertex;
    switch (input.kind) {
      case "edges":
        return this.readEdges();
      case "values":
        return task.subtask > 0 ? [] : [batchOfValues(input.rows, vertex, job)];
      case "source": {
        const boundary = (subtask: number): number => Math.floor((subtask * input.splits.length) / vertex.parallelism);
        const splits = input.splits.slice(boundary(task.subtask), boundary(task.subtask + 1));
        const connector = await services.loadConnector(input.connector);
        assert(connector.read !== undefined, "a source's connector can read");
        return connector.read(input.spec, splits, slotContextOf(this.environment));
      }
    }
  }

  /**
   * Waits for a blocking edge that is produced in this task's own region. Its producer may also feed this task through
   * a pipeline, and could then never finish, so meanwhile the pipelined input is put aside.
   */
  async blockingInput(edge: number): Promise<BlockingInput> {
    const { control } = this.environment;
    for (;;) {
      const input = this.complete.get(edge);
      if (input !== undefined) return input;
      const batch = this.gate.poll();
      if (batch !== undefined) this.putAside(batch);
      await (batch === undefined ? control.sleep("input") : control.giveWay());
    }
  }

  /** Tells the pipelined producers that nothing more is wanted. */
  stop(): void {
    this.gate.stop();
  }

  discard(): void {
    this.aside?.writer.discard();
  }

  private async *readEdges(): AsyncIterable<Batch> {
    const { vertex, job, control } = this.environment;
    for (const edge of job.inputsOf(vertex)) {
      if (edge.exchange !== "blocking") continue;
      const input = await this.blockingInput(edge.id);
      const isLarge = input.files.reduce((bytes, file) => bytes + file.index.offset, 0) >= MIN_BYTES_TO_READ_APART;
      yield* isLarge && onlyGroups(vertex, job) ? this.readApart(input) : readBlockingInput(input, this.environment);
    }
    if (this.aside !== null) yield* readStoredRows(this.aside.writer.store());
    for (;;) {
      const batch = this.gate.poll();
      if (this.gate.isEnded) return;
      if (batch === undefined) await control.sleep("input");
      yield batch ?? NO_ROWS;
    }
  }

  /** One subpartition after another, so that an aggregate holds the groups of only one at a time. */
  private async *readApart({ index, count = 1, ...input }: BlockingInput): AsyncIterable<Batch> {
    for (let each = index; each < index + count; each++) {
      yield* readBlockingInput({ ...input, index: each }, this.environment);
      yield END_OF_KEYS;
    }
  }

  private putAside(batch: Batch): void {
    if (this.aside === null) {
      const writer = new ResultWriter(this.environment.job.pathFor(this.environment.task, "aside"));
      this.aside = { writer, append: writer.openRows(typesOf(this.environment.vertex.inputColumns)) };
    }
    this.aside.append(batch);
  }
}

export function batchOfValues(rows: readonly (readonly Expr[])[], { inputColumns }: AnyVertex, job: SlotJob): Batch {
  const types = typesOf(inputColumns);
  const values = rows.map((row) => row.map((value) => evaluateConstant(value, job.context)));
  return batchOf(types, values);
}

export async function* readBlockingInput(
  input: BlockingInput,
  { job, control, remoteResults }: TaskEnvironment<AnyVertex>,
): AsyncIterable<Batch> {
  const remote = remoteResults.open(
    input.files.filter((file) => !job.holds(file)),
    input,
    control,
  );
  for (const file of input.files) yield* job.holds(file) ? readSubpartition(file, input) : remote.readNextFile();
}

/** Whether a vertex begins by grouping its only input, and by all the keys that it was shuffled by. */
function onlyGroups(vertex: JobVertex, job: SlotJob): boolean {
  const [{ distribution }, ...otherInputs] = job.inputsOf(vertex);
  const first = vertex.operators.at(0);
  if (otherInputs.length > 0 || distribution.kind !== "hash" || first?.kind !== "aggregate") return false;
  return distribution.keys.every((key) => first.keys.some(({ id }) => id === vertex.inputColumns[key].id));
}

/** Reading producers in order keeps the later ones waiting, which is only worth it for a scan's rows as they are. */
function showsOrder({ operators }: JobVertex): boolean {
  const first = operators.find(({ kind }) => kind !== "filter" && kind !== "project");
  return first === undefined || first.kind === "limit";
}

/** Gathering in order cannot deadlock if each producer can be kept waiting without holding up any other. */
function canGatherInOrder(job: SlotJob, gather: JobEdge): boolean {
  const canWait = (vertex: AnyVertex): boolean =>
    job.outputsOf(vertex).length === 1 && job.inputsOf(vertex).every(isOwn);
  const isOwn = (edge: JobEdge): boolean =>
    edge.exchange === "blocking" || (edge.distribution.kind === "forward" && canWait(job.vertex(edge.from)));
  return gather.distribution.kind === "gather" && canWait(job.vertex(gather.from));
}
