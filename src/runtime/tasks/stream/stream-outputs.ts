import { assert } from "../../../common/assert.js";
import type { Json } from "../../../common/json.js";
import type { StreamContext, StreamWriter, WriterId } from "../../../connectors/stream-connector.js";
import type { Batch } from "../../../data/batch.js";
import { type Feedback, OutputChannel, type StreamEvent } from "../../exchange/channel.js";
import { distribute, type Target } from "../../exchange/distribute.js";
import { encodeFrame } from "../../exchange/encode-frame.js";
import { openOutputChannels } from "../task-environment.js";
import type { StreamTaskEnvironment } from "./stream-input.js";

/** Where a stream task's rows go: to every outgoing edge, and to its sink. */
export class StreamOutputs {
  records = 0;
  private readonly targets: Target[];
  private readonly channels: OutputChannel[] = [];
  private readonly client: OutputChannel | null = null;
  private writer: StreamWriter | null = null;
  /** The writer's latest call, which a cancelled task no longer waits for. */
  private call: Promise<unknown> | undefined;
  private mayWrite = false;
  private pastSinkMs = 0;
  /** What `waitedMs.credit` was when the task began to wait for the writer, while it does. */
  private sinkWaitFromMs: number | null = null;

  constructor(
    private readonly environment: StreamTaskEnvironment,
    keyGroups: number,
  ) {
    const { task, vertex, job, control } = environment;
    this.targets = job.outputsOf(vertex).map((edge) => {
      const channels = openOutputChannels(environment, edge);
      this.channels.push(...channels);
      const send = (index: number, batch: Batch): void => channels[index].send({ kind: "batch", batch });
      return distribute(edge, task.subtask, { count: channels.length, send }, keyGroups);
    });
    if (vertex.sink?.kind !== "stream-client") return;
    this.client = new OutputChannel((element) => {
      if (element.kind === "batch") environment.notify({ kind: "rows", frame: encodeFrame(element.batch) });
    }, control.wake);
  }

  async open(writer: WriterId | null, context: StreamContext): Promise<void> {
    const { sink } = this.environment.vertex;
    if (sink?.kind !== "stream-table") return;
    const connector = await this.environment.services.loadConnector(sink.connector);
    assert(connector.writeStream !== undefined && writer !== null, "a stream sink's connector can write streams");
    const opening = connector.writeStream(sink.spec, { ...context, writer });
    await this.waitFor(opening.then((opened) => (this.writer = opened)));
  }

  /** The part of the task's waiting for credit that was for its writer. More tasks would help with that, so it is work. */
  get sinkMs(): number {
    const { credit } = this.environment.control.waitedMs;
    return this.pastSinkMs + credit - (this.sinkWaitFromMs ?? credit);
  }

  allowWriting(): void {
    this.mayWrite = true;
  }

  hearFromClient(feedback: Feedback): void {
    this.client?.receive(feedback);
  }

  async write(batch: Batch): Promise<void> {
    this.records += batch.length;
    for (const target of this.targets) target(batch);
    this.client?.send({ kind: "batch", batch });
    if (this.writer !== null) {
      if (!this.mayWrite) await this.askToWrite();
      const writing = this.writer.write(batch);
      if (writing !== undefined) await this.waitFor(writing);
    }
    await this.drain();
  }

  /** Joins every channel's backlog at once, so that a full channel keeps no barrier from another. */
  broadcast(event: StreamEvent): void {
    for (const channel of this.channels) channel.send(event);
  }

  async drain(): Promise<void> {
    while (this.client?.isBackedUp === true || this.channels.some((channel) => channel.isBackedUp)) {
      await this.environment.control.sleep("credit");
    }
  }

  async prepare(): Promise<Json | undefined> {
    return this.writer === null ? undefined : this.waitFor(this.writer.prepare());
  }

  async close(): Promise<void> {
    await this.call?.catch(() => undefined);
    await this.writer?.close();
  }

  /** The job must know of output before there is any, or a restart that it has just decided on could repeat it. */
  private async askToWrite(): Promise<void> {
    this.environment.notify({ kind: "about-to-write" });
    while (!this.mayWrite) await this.environment.control.sleep("credit");
  }

  private async waitFor<T>(call: Promise<T>): Promise<T> {
    const { control } = this.environment;
    this.call = call;
    this.sinkWaitFromMs = control.waitedMs.credit;
    try {
      return await control.waitFor("credit", call);
    } finally {
      this.pastSinkMs = this.sinkMs;
      this.sinkWaitFromMs = null;
    }
  }
}
