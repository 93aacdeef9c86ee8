import { type Batch, byteSizeOf, type NumberColumn } from "../../../data/batch.js";
import { allRows, gatherBatch } from "../../../data/gather.js";
import type { Lease } from "../../../data/memory.js";
import { BOOLEAN, typesOf } from "../../../data/types.js";
import type { ColumnRef } from "../../../expr/expr.js";
import type { HashJoinOperator } from "../../../planner/operators.js";
import { Emit } from "../../codegen/emit.js";
import { Pipeline } from "../../codegen/pipeline.js";
import { BuildRows, givesBuildRows } from "../join/build-rows.js";
import { buildJoinTable, type JoinTable } from "../join/join-table.js";
import { Probe, refuseSecondRow } from "../join/probe.js";
import { NO_ROWS, type Operator, type OperatorContext, run } from "../operator.js";
import { Sequence } from "../sequence.js";
import { HashPartitions, MAX_DEPTH } from "./hash-partitions.js";
import type { SpillSpace } from "./spill-space.js";
import { SpilledRows } from "./spilled-rows.js";

type JoinType = HashJoinOperator["type"];

/** A partition that kept more of its parent's rows is mostly one key, which no hash divides. */
const MAX_KEPT_SHARE = 0.9;
const INDEX_BYTES_PER_ROW = 24;
const MATCHED: ColumnRef = { kind: "column", id: Number.MIN_SAFE_INTEGER, name: "matched", type: BOOLEAN };

/** For each type, the join that gives what one chunk of the build rows decides without regard to the others. */
const JOIN_PER_CHUNK: Record<JoinType, JoinType | null> = {
  inner: "inner",
  "build-outer": "build-outer",
  "build-semi": "build-semi",
  "build-anti": "build-anti",
  "probe-outer": "inner",
  full: "build-outer",
  semi: null,
  anti: null,
  mark: null,
  single: null,
};

/** The memory that it takes to build a table, during which the rows exist twice. */
export function bytesToBuild(rowBytes: number, rows: number): number {
  return 2 * rowBytes + INDEX_BYTES_PER_ROW * rows;
}

/**
 * A join whose build side does not fit in memory. Both sides go to disk, divided by their keys, and each pair of
 * partitions is joined as usual, or divided again. What cannot be divided is joined a chunk of build rows at a time.
 */
export class SpilledJoin implements Operator {
  private readonly build: HashPartitions;
  private readonly probe: HashPartitions;
  private readonly table: Lease;

  constructor(
    private readonly join: HashJoinOperator,
    private readonly input: readonly ColumnRef[],
    private readonly output: readonly ColumnRef[],
    private readonly context: OperatorContext,
    private readonly space: SpillSpace,
  ) {
    this.build = this.partitionsFor("build", 0);
    this.probe = this.partitionsFor("probe", 0);
    this.table = context.memory.part();
  }

  /** Every build row comes before the first probe row. */
  addBuildRows(batch: Batch): void {
    this.build.add(batch);
  }

  process(batch: Batch): Batch[] {
    this.build.close();
    this.probe.add(batch);
    return [];
  }

  finish(): Iterable<Batch> {
    return this.joinPairs(this.build.close(), this.probe.close(), 0);
  }

  private *joinPairs(builds: readonly SpilledRows[], probes: readonly SpilledRows[], depth: number): Iterable<Batch> {
    const allBuildRows = builds.reduce((total, { length }) => total + length, 0);
    for (const [index, build] of builds.entries()) {
      const probe = probes[index];
      if (probe.length === 0 && (build.length === 0 || !givesBuildRows(this.join))) continue;
      if (this.fits(build.byteLength, build.length)) {
        yield* run(this.operator(this.join.type, this.tableOf([...build.batches()])), probe.batches());
      } else if (build.length <= MAX_KEPT_SHARE * allBuildRows && depth < MAX_DEPTH) {
        const smallerBuilds = yield* this.divide(build, "build", depth + 1);
        yield* this.joinPairs(smallerBuilds, yield* this.divide(probe, "probe", depth + 1), depth + 1);
      } else {
        yield* this.joinInChunks(build, probe);
      }
      this.table.release();
    }
  }

  /**
   * A probe row's fate may depend on every chunk. So each chunk also sorts out the rows that it is the first to match,
   * and those that are left in the end are joined with no rows at all.
   */
  private *joinInChunks(build: SpilledRows, probe: SpilledRows): Iterable<Batch> {
    const { type } = this.join;
    const perChunk = JOIN_PER_CHUNK[type];
    let unmatched = probe;
    const matchedOnce = new SpilledRows(typesOf(this.input), this.space);
    for (const table of this.chunksOf(build)) {
      if (perChunk !== null) yield* run(this.operator(perChunk, table), probe.batches());
      if (perChunk === type) continue;
      if (type === "single") yield* this.refuseMatches(table, matchedOnce);
      const stillUnmatched = new SpilledRows(typesOf(this.input), this.space);
      const joinMatched = this.operator(type, table);
      for (const [matched, others] of this.sortOut(table, unmatched)) {
        stillUnmatched.add(others);
        if (type === "single") matchedOnce.add(matched);
        yield* perChunk === null ? joinMatched.process(matched) : [];
        yield NO_ROWS;
      }
      unmatched = stillUnmatched;
    }
    if (perChunk !== type) yield* run(this.operator(type, this.tableOf([])), unmatched.batches());
  }

  private *refuseMatches(table: JoinTable, matchedOnce: SpilledRows): Iterable<Batch> {
    for (const [matchedTwice] of this.sortOut(table, matchedOnce)) {
      if (matchedTwice.length > 0) refuseSecondRow();
      yield NO_ROWS;
    }
  }

  private *sortOut(table: JoinTable, probe: SpilledRows): Iterable<[matched: Batch, others: Batch]> {
    const marking = new Probe({ ...this.join, type: "mark", mark: MATCHED }, table, null);
    const marker = new Pipeline(this.input, [marking], new Emit([...this.input, MATCHED]), this.context);
    for (const { length, columns } of run(marker, probe.batches())) {
      const marks = (columns.at(-1) as NumberColumn | undefined)?.values ?? [];
      const rowsMarked = (mark: number): Batch =>
        gatherBatch(
          { length, columns: columns.slice(0, -1) },
          allRows(length).filter((row) => marks[row] === mark),
        );
      yield [rowsMarked(1), rowsMarked(0)];
    }
  }

  private *chunksOf(build: SpilledRows): Iterable<JoinTable> {
    let [chunk, bytes, rows]: [Batch[], number, number] = [[], 0, 0];
    for (const batch of build.batches()) {
      if (rows > 0 && !this.fits(bytes + byteSizeOf(batch), rows + batch.length)) {
        yield this.tableOf(chunk.splice(0));
        [chunk, bytes, rows] = [[], 0, 0];
      }
      chunk.push(batch);
      bytes += byteSizeOf(batch);
      rows += batch.length;
    }
    yield this.tableOf(chunk.splice(0));
  }

  private fits(bytes: number, rows: number): boolean {
    return this.space.fits(this.table, bytesToBuild(bytes, rows), rows);
  }

  /** Takes the place of the last table. */
  private tableOf(batches: readonly Batch[]): JoinTable {
    this.table.release();
    return buildJoinTable(this.join, batches, this.table);
  }

  private operator(type: JoinType, table: JoinTable): Operator {
    const join = { ...this.join, type };
    const matched = givesBuildRows(join) ? this.table.allocate(Uint8Array, table.length) : null;
    const probe = new Pipeline(this.input, [new Probe(join, table, matched)], new Emit(this.output), this.context);
    return new Sequence(matched === null ? [probe] : [probe, new BuildRows(join, table, matched, this.output)]);
  }

  private *divide(rows: SpilledRows, side: "build" | "probe", depth: number): Generator<Batch, readonly SpilledRows[]> {
    const partitions = this.partitionsFor(side, depth);
    for (const batch of rows.batches()) {
      partitions.add(batch);
      yield NO_ROWS;
    }
    return partitions.close();
  }

  private partitionsFor(side: "build" | "probe", depth: number): HashPartitions {
    const columns = side === "build" ? this.join.buildColumns : this.input;
    const keys = this.join.keys.map((key) => columns.findIndex(({ id }) => id === key[side].id));
    return new HashPartitions(typesOf(columns), keys, depth, this.space, this.context.memory);
  }
}
