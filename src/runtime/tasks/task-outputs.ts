import { assert } from "../../common/assert.js";
import type { SinkWriter } from "../../connectors/connector.js";
import type { Batch } from "../../data/batch.js";
import type { Lease } from "../../data/memory.js";
import { typesOf } from "../../data/types.js";
import type { JobEdge } from "../../planner/job-graph.js";
import type { OutputChannel } from "../exchange/channel.js";
import { distribute, type Outlets, type Target } from "../exchange/distribute.js";
import { hasOneSubpartition } from "../exchange/result-file.js";
import { ResultWriter } from "../exchange/result-writer.js";
import type { TaskOutput } from "./protocol.js";
import { openOutputChannels, slotContextOf, type TaskEnvironment } from "./task-environment.js";

/** How much of a job's result may travel in its tasks' last messages, and so sit in the client's memory. */
const INLINE_RESULT_BYTES = 4 * 2 ** 20;

/** Where a task's rows go: to every outgoing edge, and to its sink. */
export class TaskOutputs {
  records = 0;
  private readonly targets: Target[];
  private readonly channels: OutputChannel[] = [];
  private blocking: ResultWriter | null = null;
  private readonly clientRows: ResultWriter | null = null;
  private table: SinkWriter | null = null;

  constructor(private readonly environment: TaskEnvironment) {
    const { task, vertex, job } = environment;
    this.targets = job.outputsOf(vertex).map((edge) => {
      const outlets = edge.exchange === "pipelined" ? this.openChannels(edge) : this.openSubpartitions(edge);
      return distribute(edge, task.subtask, outlets);
    });
    if (vertex.sink?.kind === "client") {
      this.clientRows = new ResultWriter(job.pathFor(task, "rows"), INLINE_RESULT_BYTES / vertex.parallelism);
      const types = typesOf(vertex.outputColumns);
      this.targets.push(this.clientRows.openRows(types));
    }
  }

  get persistedBytes(): number {
    return this.blocking?.byteLength ?? 0;
  }

  /** Every consumer has stopped reading, so more rows would go nowhere. */
  get isAbandoned(): boolean {
    const onlyChannels = this.channels.length > 0 && this.blocking === null && this.environment.vertex.sink === null;
    return onlyChannels && this.channels.every((channel) => channel.isStopped);
  }

  async open(memory: Lease): Promise<void> {
    const { sink } = this.environment.vertex;
    if (sink?.kind !== "table") return;
    const connector = await this.environment.services.loadConnector(sink.connector);
    assert(connector.write !== undefined, "a sink's connector can write");
    this.table = await connector.write(sink.spec, { ...slotContextOf(this.environment), memory });
  }

  async write(batch: Batch): Promise<void> {
    this.records += batch.length;
    for (const target of this.targets) target(batch);
    if (this.table !== null) await this.table.write(batch);
    if (this.channels.length > 0) await this.drainChannels();
  }

  async finish(): Promise<TaskOutput> {
    for (const channel of this.channels) channel.send({ kind: "end" });
    await this.drainChannels();
    const file = this.blocking?.publish() ?? null;
    const clientRows = this.clientRows?.store() ?? null;
    const { table } = this;
    this.table = null;
    return { file, filled: this.blocking?.filled ?? [], clientRows, prepared: await table?.prepare() };
  }

  async abort(): Promise<void> {
    this.blocking?.discard();
    this.clientRows?.discard();
    await this.table?.abort();
  }

  private async drainChannels(): Promise<void> {
    while (this.channels.some((channel) => channel.isBackedUp)) await this.environment.control.sleep("credit");
  }

  private openChannels(edge: JobEdge): Outlets {
    const channels = openOutputChannels(this.environment, edge);
    this.channels.push(...channels);
    return { count: channels.length, send: (index, batch) => channels[index].send({ kind: "batch", batch }) };
  }

  private openSubpartitions(edge: JobEdge): Outlets {
    const { task, job } = this.environment;
    this.blocking ??= new ResultWriter(job.pathFor(task, "result"));
    const count = hasOneSubpartition(edge) ? 1 : job.vertex(edge.to).parallelism;
    return { count, send: this.blocking.openEdge(edge.id, edge.types) };
  }
}
