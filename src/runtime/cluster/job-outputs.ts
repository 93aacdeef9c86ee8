import { existsSync, rmSync } from "node:fs";
import { required } from "../../common/assert.js";
import type { Batch } from "../../data/batch.js";
import type { AnyJobGraph, AnyVertex } from "../../planner/job-graph.js";
import { deleteQuietly, ResultDirectory } from "../exchange/result-directory.js";
import {
  type FilledSubpartition,
  hasOneSubpartition,
  readStoredRows,
  type ResultFile,
} from "../exchange/result-file.js";
import { StageSizer } from "../scheduler/stage-sizer.js";
import type { ResultGroup, Task, TaskId, Topology } from "../scheduler/topology.js";
import type { BlockingInput, TaskOutput } from "../tasks/protocol.js";
import type { JobResult } from "./cluster.js";
import type { JobServices } from "./job-master.js";

/** What the attempts that count have produced, and the files that hold it. */
export class JobOutputs {
  readonly directory: ResultDirectory;
  readonly sizer: StageSizer;
  /** Settles once the job's files are gone. */
  readonly released: Promise<void>;
  private readonly outputs = new Map<TaskId, TaskOutput>();
  /** Gathered once for all of a group's consumers. */
  private readonly inputs = new Map<ResultGroup, Map<number, Task[]>>();
  private readonly edgesWithOneSubpartition: ReadonlySet<number>;
  private readonly sabotaged = new Set<string>();
  /** The files that have yet to be found lost with their holder. A failure need then not look at each of them. */
  private readonly filesByHolder = new Map<string | undefined, Map<TaskId, ResultFile>>();
  private readonly producerOfPath = new Map<string, TaskId>();
  private onReleased!: (deletion: Promise<void>) => void;
  private isReleased = false;

  constructor(
    private readonly graph: AnyJobGraph,
    private readonly topology: Topology,
    private readonly services: Pick<JobServices, "send" | "isLost">,
  ) {
    this.directory = new ResultDirectory(graph.settings);
    this.sizer = new StageSizer(graph, (edge) =>
      topology.groups
        .flatMap((group) => (group.edge === edge ? group.producers : []))
        .flatMap((task) => this.filledBy(task, edge)),
    );
    this.edgesWithOneSubpartition = new Set(graph.edges.filter(hasOneSubpartition).map(({ id }) => id));
    this.released = new Promise((resolve) => (this.onReleased = resolve));
  }

  accept(task: Task, output: TaskOutput): void {
    this.outputs.set(task.id, output);
    const { file } = output;
    if (file === null) return;
    const files = this.filesByHolder.get(file.holder) ?? new Map<TaskId, ResultFile>();
    this.filesByHolder.set(file.holder, files.set(task.id, file));
    this.producerOfPath.set(file.path, task.id);
  }

  retract(task: Task): void {
    const output = this.outputs.get(task.id);
    this.outputs.delete(task.id);
    for (const group of task.outputs) this.inputs.delete(group);
    if (output === undefined) return;
    this.deleteFilesOf(output);
    if (output.file === null) return;
    this.filesByHolder.get(output.file.holder)?.delete(task.id);
    this.producerOfPath.delete(output.file.path);
  }

  deleteFilesOf({ file, clientRows }: TaskOutput): void {
    if (file !== null) this.services.send({ kind: "delete-result", file });
    if (clientRows?.kind === "file") void deleteQuietly(clientRows.file.path);
  }

  inputFor(consumer: Task, group: ResultGroup): BlockingInput {
    const { edge } = group;
    const { index, count } = this.edgesWithOneSubpartition.has(edge)
      ? { index: 0, count: 1 }
      : this.sizer.rangeOf(consumer);
    const bySubpartition = this.producersBySubpartition(group);
    const producers = new Set<Task>();
    for (let at = index; at < index + count; at++) for (const task of bySubpartition.get(at) ?? []) producers.add(task);
    const inOrder = [...producers].sort((a, b) => a.subtask - b.subtask);
    return { edge, index, count, files: inOrder.flatMap(({ id }) => required(this.outputs, id).file ?? []) };
  }

  /** The producer of an unreadable file, and then any others whose files are gone, to recover them in one round. */
  lostWith(unreadablePath: string): TaskId[] {
    const unreadable = this.producerOfPath.get(unreadablePath);
    const local = [...(this.filesByHolder.get(undefined) ?? [])];
    const missing = local.filter(([, { path }]) => !existsSync(path)).map(([task]) => task);
    return [...new Set([...(unreadable === undefined ? [] : [unreadable]), ...missing, ...this.newlyLost()])];
  }

  /** The producers whose files went with a task manager, each the first time that it is asked for. */
  newlyLost(): TaskId[] {
    const lost: TaskId[] = [];
    for (const [holder, files] of this.filesByHolder) {
      if (!this.services.isLost({ holder })) continue;
      this.filesByHolder.delete(holder);
      for (const task of files.keys()) lost.push(task);
    }
    return lost;
  }

  /** For rehearsals: the ways to delete a file that a task has yet to read. The job must find that out for itself. */
  sabotages(hasStarted: (task: Task) => boolean): (() => void)[] {
    const awaited = this.topology.groups.filter((group) => !group.consumers.every(hasStarted));
    const files = awaited.flatMap(({ producers }) => producers.flatMap(({ id }) => this.outputs.get(id)?.file ?? []));
    return files
      .filter(({ path }) => !this.sabotaged.has(path))
      .map((file) => () => {
        this.sabotaged.add(file.path);
        if (file.holder === undefined) rmSync(file.path, { force: true });
        else this.services.send({ kind: "delete-result", file });
      });
  }

  wasSabotaged(path: string): boolean {
    return this.sabotaged.has(path);
  }

  /** For a job that has finished. Only rows that the client has yet to read stay on disk. */
  toResult(): JobResult {
    const rows = this.ofSinks((sink) => sink.kind === "client").flatMap((output) => output.clientRows ?? []);
    if (rows.every(({ kind }) => kind === "inline")) this.release();
    else for (const output of this.outputs.values()) this.deleteFilesOf({ ...output, clientRows: null });
    return {
      *batches(): Iterable<Batch> {
        for (const stored of rows) yield* readStoredRows(stored);
      },
      prepared: (index) =>
        this.ofSinks((sink) => sink.kind === "table" && sink.index === index).map((output) => output.prepared),
      release: () => this.release(),
    };
  }

  release(): void {
    if (!this.isReleased) this.onReleased(this.directory.delete());
    this.isReleased = true;
  }

  private producersBySubpartition(group: ResultGroup): ReadonlyMap<number, Task[]> {
    const known = this.inputs.get(group);
    if (known !== undefined) return known;
    const producers = new Map<number, Task[]>();
    for (const producer of group.producers) {
      for (const { index } of this.filledBy(producer, group.edge)) {
        if (!producers.has(index)) producers.set(index, []);
        required(producers, index).push(producer);
      }
    }
    this.inputs.set(group, producers);
    return producers;
  }

  private filledBy(producer: Task, edge: number): FilledSubpartition[] {
    if (!this.sizer.isNeeded(producer)) return [];
    return required(this.outputs, producer.id).filled.filter((part) => part.edge === edge);
  }

  private ofSinks(isWanted: (sink: NonNullable<AnyVertex["sink"]>) => boolean): TaskOutput[] {
    const vertices = new Set(this.graph.vertices.filter(({ sink }) => sink && isWanted(sink)).map(({ id }) => id));
    return this.topology.tasks
      .filter((task) => vertices.has(task.vertex) && this.sizer.isNeeded(task))
      .sort((a, b) => a.vertex - b.vertex || a.subtask - b.subtask)
      .map((task) => required(this.outputs, task.id));
  }
}
