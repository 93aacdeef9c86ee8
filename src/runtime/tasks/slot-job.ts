import { join } from "node:path";
import { assert, required } from "../../common/assert.js";
import type { Lease } from "../../data/memory.js";
import type { FunctionContext } from "../../functions/definition.js";
import { memoryBudgetOf } from "../../options/memory-options.js";
import type { AnyJobGraph, AnyVertex, JobEdge } from "../../planner/job-graph.js";
import type { ResultFile } from "../exchange/result-file.js";
import type { JobDescriptor, TaskDescriptor } from "./protocol.js";

/** What a task made of a broadcast edge. */
export interface KeptBuild {
  /** Names the producers' attempts. */
  readonly version: string;
  readonly value: unknown;
  readonly memory: Lease;
}

/** What a slot's thread keeps of a job between its tasks. */
export class SlotJob {
  readonly context: FunctionContext;
  readonly graph: AnyJobGraph;
  private readonly vertices: ReadonlyMap<number, AnyVertex>;
  private readonly edges: ReadonlyMap<number, JobEdge>;
  private readonly edgesFrom: ReadonlyMap<number, JobEdge[]>;
  private readonly userExports = new Map<string, object>();
  private readonly builds = new Map<number, KeptBuild>();

  constructor(
    private readonly descriptor: JobDescriptor,
    onWarning: (message: string) => void,
  ) {
    const graph = (this.graph = descriptor.graph);
    this.vertices = new Map(graph.vertices.map((vertex) => [vertex.id, vertex]));
    this.edges = new Map(graph.edges.map((edge) => [edge.id, edge]));
    this.edgesFrom = new Map(graph.vertices.map((vertex) => [vertex.id, []]));
    for (const edge of graph.edges) required(this.edgesFrom, edge.from).push(edge);
    const warned = new Set<string>();
    const warn = (message: string): void => {
      if (!warned.has(message)) onWarning(message);
      warned.add(message);
    };
    this.context = { ...graph.context, warn, userExports: this.userExports };
  }

  /** A module that does not load fails the tasks that call it. */
  async loadFunctions(): Promise<void> {
    const { userFunctions } = this.context;
    if (userFunctions === undefined) return;
    const { importFunctions } = await import("../../functions/user/import-module.js");
    for (const [name, exported] of await importFunctions(userFunctions)) this.userExports.set(name, exported);
  }

  get memoryBudgetBytes(): number {
    return this.descriptor.memoryBudgetBytes ?? memoryBudgetOf(this.graph.settings);
  }

  vertex(id: number): AnyVertex {
    return required(this.vertices, id);
  }

  edge(id: number): JobEdge {
    return required(this.edges, id);
  }

  inputsOf({ input }: AnyVertex): JobEdge[] {
    return input.kind === "edges" ? input.edges.map((id) => this.edge(id)) : [];
  }

  outputsOf(vertex: AnyVertex): readonly JobEdge[] {
    return required(this.edgesFrom, vertex.id);
  }

  handle(name: string): unknown {
    assert(Object.hasOwn(this.descriptor.handles, name), `the job was submitted with the handle ${name}`);
    return this.descriptor.handles[name];
  }

  pathFor({ vertex, subtask, attemptNumber }: TaskDescriptor, purpose: "result" | "rows" | "aside" | "spill"): string {
    return join(this.descriptor.resultDirectory, `${vertex}-${subtask}-${attemptNumber}.${purpose}`);
  }

  /** It is on this task manager's disk. */
  holds({ holder }: ResultFile): boolean {
    return holder === this.descriptor.holder;
  }

  keptBuild(edge: number): KeptBuild | undefined {
    return this.builds.get(edge);
  }

  keepBuild(edge: number, build: KeptBuild): void {
    this.builds.get(edge)?.memory.release();
    this.builds.set(edge, build);
  }

  /** A vertex's tasks run one after another, so once the slot moves on to other vertices, a build is done with. */
  dropBuildsExceptFor(tasks: readonly TaskDescriptor[]): void {
    const vertices = new Set(tasks.map((task) => task.vertex));
    for (const [edge, build] of this.builds) {
      if (vertices.has(this.edge(edge).to)) continue;
      build.memory.release();
      this.builds.delete(edge);
    }
  }
}
