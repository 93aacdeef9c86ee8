import { type AnyJobGraph, isStreamGraph, type StreamJobGraph } from "../../../src/planner/job-graph.js";
import { CheckpointStore } from "../../../src/runtime/checkpoint/checkpoint-store.js";
import type { RunningJob, RunningStream } from "../../../src/runtime/cluster/cluster.js";
import { checkBatchOutput, checkStreamOutput } from "../checkers/every-transaction-commits-once.js";
import { checkFailure } from "../checkers/fitting-jobs-finish.js";
import type { Cluster, Leader } from "./cluster.js";
import { TransactionalTable } from "./table.js";
import { world } from "./world.js";

/** One submission of a job. */
export interface Run {
  readonly leader: Leader;
  job?: RunningJob;
  stream?: RunningStream;
  isCancelled?: boolean;
  isStopped?: boolean;
  /** What people have asked of it, and not heard back about. */
  readonly unanswered: Set<string>;
}

/** A job, and the client that submits it again after whatever ends it early. */
export class SimulatedJob {
  readonly tables: TransactionalTable[];
  run: Run | null = null;
  outcome: "finished" | "refused" | null = null;
  readonly runs: Run[] = [];

  constructor(
    readonly graph: AnyJobGraph,
    private readonly cluster: Cluster,
  ) {
    this.tables = graph.vertices
      .filter(({ sink }) => sink?.kind === "stream-table")
      .map(() => new TransactionalTable());
  }

  submitAfter(delayMs: number) {
    this.run = null;
    world.clock.after(delayMs, () => this.submit(), world.clock.outside);
  }

  private submit() {
    const { leader, rules } = this.cluster;
    // An embedded job manager has its slots from the start.
    if (leader === null || (rules.isFixed && leader.jobManager.resources.maxSlots === 0)) return this.submitAfter(20);
    const run = (this.run = { leader, unanswered: new Set<string>() });
    this.runs.push(run);
    world.clock.after(0, () => void this.follow(run), leader);
  }

  private async follow(run: Run) {
    const { graph } = this;
    world.log(`submit ${graph.name}`);
    try {
      const isFinished = await (isStreamGraph(graph) ? this.runStream(run, graph) : this.runBatch(run));
      if (this.run !== run) return;
      if (!isFinished) return this.submitAfter(world.between(0, 50));
      world.count(isStreamGraph(graph) ? "stream finished" : "batch finished");
      [this.run, this.outcome] = [null, "finished"];
    } catch (error) {
      world.log(`${graph.name} failed: ${error}`);
      if (checkFailure(this, run, error as Error) === "refused") [this.run, this.outcome] = [null, "refused"];
      else if (this.run === run) this.submitAfter(world.between(0, 50));
    }
  }

  private async runBatch(run: Run): Promise<boolean> {
    run.job = run.leader.jobManager.submit(this.graph as never);
    const result = await run.job.result;
    checkBatchOutput(this.graph, result);
    result.release();
    return true;
  }

  private async runStream(run: Run, graph: StreamJobGraph): Promise<boolean> {
    const { jobManager, term } = run.leader;
    const leadership = { cluster: "simulated", term };
    const checkpoints = (await CheckpointStore.open(graph.name, graph.settings, { leadership, directory: "/" }))!;
    try {
      const sinks = this.tables.map((table) => table.sink());
      const stream = (run.stream = await jobManager.submitStream(graph, { checkpoints, sinks }));
      const { kind, checkpoint } = await stream.result.finally(() => {
        world.count("rescale", stream.rescales().length);
        world.count("checkpoint completed", stream.checkpointHistory().completed);
        world.count("checkpoint given up", stream.checkpointHistory().failed);
      });
      if (kind === "stopped" && !run.isStopped) world.violate("fitting-jobs-finish", `${graph.name} stopped unasked`);
      if (kind === "finished" && this.run === run) checkStreamOutput(this, checkpoint!);
      return kind === "finished";
    } finally {
      await checkpoints.close();
    }
  }
}
