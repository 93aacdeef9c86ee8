import type { JobEdge } from "../../../src/planner/job-graph.js";
import { hasOneSubpartition } from "../../../src/runtime/exchange/result-file.js";
import { ROWS_OF_A_SOURCE_TASK } from "./random-jobs.js";
import { resultPath, SimulatedTask, type StoredResult } from "./task.js";
import { world } from "./world.js";

const BYTES_OF_A_ROW = 2 ** 16;

/**
 * Passes a number of rows on. Each attempt deals them out differently, so a job that mixes what two attempts of one task
 * produced ends with the wrong number.
 */
export class BatchTask extends SimulatedTask {
  private readonly edgesIn = this.graph.edges.filter(({ to }) => to === this.descriptor.vertex);
  private readonly blocking = [...this.descriptor.inputs];
  private isComputing = false;

  receive(request) {
    this.blocking.push(request.input);
    this.wake();
  }

  protected work() {
    const hasArrived = (edge: JobEdge) =>
      edge.exchange === "blocking"
        ? this.blocking.some((input) => input.edge === edge.id)
        : this.channelsOf(edge).every(({ length }) => length > 0);
    if (this.isComputing || !this.edgesIn.every(hasArrived)) return;
    this.isComputing = true;
    this.after(world.between(1, 90), () => this.compute());
  }

  private channelsOf(edge: JobEdge): number[][] {
    return this.peersOn(edge, "from").map((producer) => this.region.channel(edge, producer, this.descriptor.subtask));
  }

  private compute() {
    let rows = this.edgesIn.length === 0 ? ROWS_OF_A_SOURCE_TASK : 0;
    for (const edge of this.edgesIn) {
      const arrived =
        edge.exchange === "blocking"
          ? this.read(this.blocking.find((input) => input.edge === edge.id)!)
          : this.channelsOf(edge).reduce((sum, [count]) => sum + count, 0);
      if (arrived === null) return;
      if (edge.distribution.kind !== "broadcast" || this.descriptor.subtask === 0) rows += arrived;
    }
    const parts = this.graph.edges.flatMap((edge) =>
      edge.from === this.descriptor.vertex ? this.deal(edge, rows) : [],
    );
    const filled = parts.map(({ edge, index, rows }) => ({ edge, index, bytes: rows * BYTES_OF_A_ROW }));
    const file = parts.length === 0 ? null : this.persist(parts);
    this.end({ kind: "finished", output: { file, filled, clientRows: null, prepared: rows } });
  }

  /** Gives what is to be persisted. */
  private deal(edge: JobEdge, rows: number): StoredResult["parts"] {
    const isBlocking = edge.exchange === "blocking";
    const targets = isBlocking && hasOneSubpartition(edge) ? [0] : this.peersOn(edge, "to");
    let left = rows;
    const parts = targets.map((index, position) => {
      if (edge.distribution.kind === "broadcast") return { edge: edge.id, index, rows };
      const share = position === targets.length - 1 ? left : world.between(0, left);
      left -= share;
      return { edge: edge.id, index, rows: share };
    });
    if (isBlocking) return parts.filter((part) => part.rows > 0);
    for (const part of parts) this.send(edge, part.index, part.rows);
    return [];
  }

  private persist(parts: StoredResult["parts"]) {
    const { host: holder, job } = this;
    const name = `${holder.leader.name}/${this.graph.name}`;
    const result = { holder, job, parts, isLost: false, isDeleted: false };
    // A stream's runs number their attempts afresh, so the checker's name for it stands for the latest.
    world.results.set(resultPath(holder.leader.name, this.graph.name, this.descriptor), result);
    const path = `/${name}/${world.uniqueNumber()}.result`;
    world.results.set(path, result);
    return { path, index: { offset: 0, length: 0, crc: 0 } };
  }
}
