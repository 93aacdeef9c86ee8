import { crc32 } from "node:zlib";
import type { WriterId } from "../../../src/connectors/stream-connector.js";
import { ownerOf } from "../../../src/data/key-groups.js";
import type { StreamVertex } from "../../../src/planner/stream-vertex.js";
import { SHARED_FOLDER, stateFilePath } from "../../../src/runtime/checkpoint/state-file.js";
import type { OperatorState, StoredKeyGroup, TaskState } from "../../../src/runtime/checkpoint/stored-state.js";
import type { Barrier } from "../../../src/runtime/exchange/channel.js";
import type { StreamCommand, StreamNotice, TaskStart } from "../../../src/runtime/tasks/stream/stream-protocol.js";
import { KEY_GROUPS, recordId, type SourceSpec } from "./random-jobs.js";
import { SimulatedTask } from "./task.js";
import { world } from "./world.js";

/** A record is its id. */
type Element = number | Barrier | "end";

/** How many records of each key group a checkpoint's operator had seen, or `null` if a file is missing. */
export function readCounts(directory: string, { parts }: OperatorState): number[] | null {
  const counts = new Array<number>(KEY_GROUPS).fill(0);
  for (const { file, keyGroups } of parts) {
    const bytes = world.files.get(stateFilePath(directory, file));
    if (bytes === undefined) return null;
    for (const [group, offset] of keyGroups) counts[group] += bytes[offset];
  }
  return counts;
}

/** Reads splits or aligns barriers, counts records by key group, and writes them in transactions. */
export class StreamTask extends SimulatedTask {
  private readonly vertex = this.graph.vertices[this.descriptor.vertex] as StreamVertex;
  private readonly source = this.vertex.input.kind === "stream-source" ? (this.vertex.input.spec as SourceSpec) : null;
  private readonly edgesOut = this.graph.edges.filter(({ from }) => from === this.vertex.id);
  /** A source's only channel brings the job manager's barriers. */
  private readonly channels: Element[][] = this.source
    ? [[]]
    : this.graph.edges
        .filter(({ to, exchange }) => to === this.vertex.id && exchange === "pipelined")
        .flatMap((edge) =>
          this.peersOn(edge, "from").map((from) => this.region.channel<Element>(edge, from, this.descriptor.subtask)),
        );
  private readonly positions = new Map<number, number>();
  private counts = new Array<number>(KEY_GROUPS).fill(0);
  private start: TaskStart | undefined;
  private writer: WriterId | null = null;
  private written: number[] = [];
  private isOpen = false;
  private openChannels = this.channels.length;
  private isDrained = false;
  private isSilent = false;
  private lastAcknowledgementMs = 0;
  private readonly acknowledgements: (() => void)[] = [];

  receive(request) {
    const command: StreamCommand = request.command;
    if (command.kind === "start") this.start = command;
    else if (command.kind === "barrier" && this.source) this.channels[0].push(command);
    else if (command.kind === "close") return this.after(world.between(0, 10), () => this.close());
    else return;
    this.wake();
  }

  protected work() {
    if (!this.isOpen && !this.open()) return;
    for (;;) {
      for (const channel of this.channels) {
        while (channel.length > 0 && typeof channel[0] !== "object") this.take(channel.shift() as number | "end");
      }
      if (this.channels.some(({ length }) => length === 0)) return;
      const barriers = this.channels.map((channel) => channel.shift() as Barrier);
      if (barriers.some(({ checkpoint }) => checkpoint !== barriers[0].checkpoint)) throw new Error("barriers differ");
      this.checkpoint(barriers[0]);
    }
  }

  private open(): boolean {
    if (this.start === undefined || this.descriptor.inputs.some((input) => this.read(input) === null)) return false;
    const { restored, writer } = this.start;
    for (const operator of restored?.operators ?? []) {
      const counts = readCounts(restored!.directory, operator);
      if (counts === null) return (this.fail("data", `A file of ${restored!.directory} is missing.`), false);
      this.counts = counts;
    }
    this.writer = writer;
    if (writer !== null) this.table.open(writer);
    for (let split = this.descriptor.subtask; split < (this.source?.splits ?? 0); split += this.vertex.parallelism) {
      this.positions.set(
        split,
        (restored?.source?.splits.find(({ id }) => id === `${split}`)?.position as number) ?? 0,
      );
    }
    this.notify({ kind: "ready" });
    if (this.source) this.readLater();
    return (this.isOpen = true);
  }

  private get table() {
    return world.jobs.get(this.graph.name)!.tables[this.vertex.sink!["index"]];
  }

  private readLater() {
    const { records, paceMs } = this.source!;
    this.after(world.between(1, paceMs), () => {
      const unread = [...this.positions].filter(([, position]) => position < records);
      if (this.isSilent || unread.length === 0) return this.take("end");
      const [split, position] = world.pick(unread);
      this.positions.set(split, position + 1);
      this.take(recordId(this.vertex.id, split, position));
      this.readLater();
    });
  }

  private take(element: number | "end") {
    if (this.isSilent) return;
    if (element === "end") {
      if (--this.openChannels > 0) return;
      this.isDrained = this.isSilent = true;
      this.broadcast("end");
      return this.notify({ kind: "drained" });
    }
    const group = element % KEY_GROUPS;
    this.counts[group]++;
    if (this.writer !== null) this.written.push(element);
    for (const edge of this.edgesOut) {
      const peers = this.peersOn(edge, "to");
      const isKeyed = edge.distribution.kind === "key-group";
      this.send(edge, isKeyed ? ownerOf(group, KEY_GROUPS, peers.length) : world.pick(peers), element);
    }
  }

  private broadcast(element: Element) {
    for (const edge of this.edgesOut)
      for (const consumer of this.peersOn(edge, "to")) this.send(edge, consumer, element);
  }

  /** State is written while the task goes on, but acknowledged in order. */
  private checkpoint(barrier: Barrier) {
    const { checkpoint } = barrier;
    this.broadcast(barrier);
    this.isSilent ||= barrier.isFinal;
    const splits = [...this.positions].map(([split, position]) => ({ id: `${split}`, position, watermark: "0" }));
    const source = this.source && { isEnded: this.isDrained, splits };
    const prepared = this.written.length > 0 ? this.table.prepare(this.writer!, this.written.splice(0)) : undefined;
    const counts = this.vertex.operators.length > 0 ? Buffer.from(this.counts) : null;
    this.acknowledgements.push(() => {
      const state = world.strikes("declined checkpoint")
        ? "its state could not be written"
        : { source, ...this.store(barrier, counts) };
      this.notify({ kind: "acknowledged", checkpoint, prepared, state });
    });
    const { nowMs } = world.clock;
    this.lastAcknowledgementMs = Math.max(this.lastAcknowledgementMs, nowMs + world.between(0, 10));
    this.after(this.lastAcknowledgementMs - nowMs, () => this.acknowledgements.shift()!());
  }

  private store({ checkpoint, directory }: Barrier, counts: Buffer | null): Omit<TaskState, "source"> {
    if (counts === null) return { operators: [], files: [] };
    const { id, parallelism, operators } = this.vertex;
    const { subtask } = this.descriptor;
    const name = `${SHARED_FOLDER}/${checkpoint}-state-${id}-${subtask}-${world.uniqueNumber()}`;
    world.files.set(stateFilePath(directory!, name), counts);
    const own = [...counts.keys()].filter((group) => ownerOf(group, KEY_GROUPS, parallelism) === subtask);
    const parts = [{ file: name, keyGroups: own.map((group): StoredKeyGroup => [group, group, 1, 0]) }];
    return {
      operators: [{ uid: operators[0]["identity"].uid, watermark: "0", parts }],
      files: [{ name, length: counts.length, crc: crc32(counts) }],
    };
  }

  private close() {
    this.end({ kind: "finished", output: { file: null, filled: [], clientRows: null, prepared: undefined } });
  }

  private notify(notice: StreamNotice) {
    this.host.report(this.job, { kind: "stream-notice", attempt: this.descriptor.attempt, notice });
  }
}
