// Runs one stateful operator as the tasks of a job would, and can move its state to another number of them.
import fc from "fast-check";
import { hashRows } from "../../src/data/hash.js";
import { keyGroupOf, ownerOf } from "../../src/data/key-groups.js";
import { MemoryPool } from "../../src/data/memory.js";
import { readRows } from "../../src/data/read.js";
import { TINYINT, typesOf } from "../../src/data/types.js";
import { createStreamChain } from "../../src/runtime/operators/stream/stream-chain.js";
import { batchColumnsOf, indexIn } from "../../src/runtime/operators/stream/stream-input.js";
import { withChanges } from "../state/changes.js";
import { encode } from "../data/arbitraries.js";

const KEY_GROUPS = 8;

let nextId = 0;
export const column = (name, type) => ({ kind: "column", id: nextId++, name, type });
export const rowKind = () => column("kind", TINYINT);

export function contextOf(overrides = {}) {
  const unexpected = () => {
    throw new Error("Not expected in this test");
  };
  return {
    ...{ timeZone: "UTC", startMs: 0, warn() {}, memory: new MemoryPool().lease(), keyGroups: KEY_GROUPS },
    ...{ nowMs: () => 0, countLate: unexpected, buildFrom: unexpected, ...overrides },
  };
}

export class Tasks {
  nowMs = 0;
  late = 0;
  private stored = new WeakMap();
  private chains = [];
  private batches = 0;

  private constructor(
    private readonly spec,
    private readonly timeZone,
  ) {}

  static async start(spec, timeZone = "UTC") {
    const tasks = new Tasks({ identity: { uid: "it", shape: {} }, ttlMs: 0, ...spec }, timeZone);
    await tasks.rescale(1);
    return tasks;
  }

  get storedBytes() {
    this.stored = new WeakMap();
    const groups = this.snapshots().flatMap(({ keyGroups }) => [...keyGroups.values()]);
    return groups.reduce((total, bytes) => total + bytes.length, 0);
  }

  /** These three return the rows that came out. */
  send(rows, side = 0) {
    const input = this.spec.inputs[side];
    const form = this.batches++;
    const batchOf = (rows) => ({
      length: rows.length,
      columns: batchColumnsOf(input).map(({ type }, at) =>
        encode(
          type,
          rows.map((row) => row[at]),
          form,
        ),
      ),
    });
    const { columns } = batchOf(rows);
    const hashes = hashRows(
      input.keys.map((key) => columns[indexIn(input, key)]),
      typesOf(input.keys),
      rows.length,
    );
    return this.collect((chain, task) => {
      const own = rows.filter((_, row) => this.ownerOf(keyGroupOf(hashes[row], KEY_GROUPS)) === task);
      return chain.process(batchOf(own), side);
    });
  }

  advance(watermark) {
    return this.collect((chain) => chain.advance(watermark));
  }

  tick(nowMs) {
    this.nowMs = nowMs;
    return this.collect((chain) => chain.tick());
  }

  async rescale(parallelism) {
    const { spec, timeZone } = this;
    const snapshots = this.snapshots();
    const [inputColumns, outputColumns] = [spec.inputs[0], spec.output].map(batchColumnsOf);
    const context = contextOf({ timeZone, nowMs: () => this.nowMs, countLate: (_, rows) => (this.late += rows) });
    const create = () => createStreamChain({ inputColumns, operators: [spec], outputColumns }, context);
    this.chains = await Promise.all(Array.from({ length: parallelism }, create));
    const watermark = Math.max(...snapshots.map((snapshot) => snapshot.watermark));
    const groups = snapshots.flatMap(({ keyGroups }) => [...keyGroups]);
    this.chains.forEach((chain, task) => {
      const keyGroups = new Map(groups.filter(([group]) => this.ownerOf(group) === task));
      chain.restore(new Map([["it", { watermark, keyGroups }]]));
    });
  }

  private ownerOf(group) {
    return ownerOf(group, KEY_GROUPS, this.chains.length);
  }

  private snapshots() {
    return this.chains.map((chain) => {
      // As checkpoints do: all of the state at first, and then what has changed.
      const before = this.stored.get(chain);
      const { watermark, keyGroups } = chain.snapshot(before !== undefined).get("it");
      this.stored.set(chain, withChanges(before ?? new Map(), keyGroups));
      return { watermark, keyGroups: this.stored.get(chain) };
    });
  }

  private collect(run) {
    const types = typesOf(batchColumnsOf(this.spec.output));
    const rows = this.chains.flatMap((chain, task) => [...run(chain, task)].flatMap((batch) => readRows(batch, types)));
    this.snapshots();
    return rows;
  }
}

/** Batches of rows, each followed by a move of time and perhaps by a restore at another parallelism. */
export function stepsOf(row) {
  const step = fc.record({
    rows: fc.array(row, { maxLength: 8 }),
    moveMs: fc.oneof(fc.nat(6), fc.nat(6), fc.nat(40)),
    parallelism: fc.option(fc.integer({ min: 1, max: 4 }), { freq: 2 }),
  });
  return fc.array(step, { maxLength: 14, size: "max" });
}

/** A row as text. The order of an array's items and the last digits of a double are left out. */
export function spell(row) {
  const spellValue = (value) => {
    if (Array.isArray(value)) return `[${value.map(spellValue).sort()}]`;
    return typeof value === "number" && !Number.isInteger(value) ? String(+value.toFixed(7)) : String(value);
  };
  return row.map(spellValue).join(" | ");
}

export const bag = (rows) => rows.map(spell).sort();
