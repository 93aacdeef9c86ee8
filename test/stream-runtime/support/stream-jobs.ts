import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, expect, onTestFinished, vi } from "vitest";
import type { PastWriter } from "../../../src/connectors/stream-connector.js";
import { readRows } from "../../../src/data/read.js";
import { BIGINT } from "../../../src/data/types.js";
import type { StreamJobGraph } from "../../../src/planner/job-graph.js";
import { CheckpointStore } from "../../../src/runtime/checkpoint/checkpoint-store.js";
import { EmbeddedCluster } from "../../../src/runtime/cluster/embedded-cluster.js";
import { linkToBuild } from "../../support/bundles.js";
import { CONTROL } from "./controls.js";
import { sorted } from "./stream-graphs.js";

const root = mkdtempSync(join(tmpdir(), "weir-test-"));
linkToBuild(root);

export function bundle(name: string): string {
  const outfile = join(root, `${name}.mjs`);
  const entryPoints = [join(import.meta.dirname, `${name}.ts`)];
  buildSync({ entryPoints, outfile, bundle: true, platform: "node", format: "esm" });
  return outfile;
}

export const slotEntry = bundle("stream-slot");
const sharedCluster = new EmbeddedCluster({ slotEntry });

afterAll(async () => {
  await sharedCluster.close();
  rmSync(root, { recursive: true, force: true });
});

export const newFolder = () => mkdtempSync(join(root, "folder-"));

export const until = (condition: () => unknown) =>
  vi.waitFor(() => expect(condition()).toBeTruthy(), { timeout: 60_000, interval: 5 });

export function checkpointed(more = {}) {
  return { "execution.checkpointing.dir": newFolder(), "execution.checkpointing.interval": "10 ms", ...more };
}

export function cappedCluster(slots: number): EmbeddedCluster {
  const cluster = new EmbeddedCluster({ slotEntry, slots });
  onTestFinished(() => cluster.close());
  return cluster;
}

/** A destination with transactions, which outlives jobs. It notes any breach of the protocol. */
export class Destination {
  readonly discarded: PastWriter[] = [];
  readonly breaches: string[] = [];
  /** Commits throw this while it is set. */
  outage: Error | null = null;
  refusals = 0;
  private readonly transactions = new Map<string, number[][]>();

  constructor() {
    onTestFinished(() => expect(this.breaches).toEqual([]));
  }

  get rows(): number[][] {
    return sorted([...this.transactions.values()].flat());
  }

  async commit(prepared) {
    if (this.outage !== null) {
      this.refusals++;
      throw this.outage;
    }
    for (const { writer, sequence, rows } of prepared) {
      const id = idOf(writer, sequence);
      if (this.transactions.has(id)) continue;
      if (sequence > 0 && !this.transactions.has(idOf(writer, sequence - 1))) this.breaches.push(`${id} skips one`);
      if (this.discarded.some((dead) => idOf(dead, sequence) === id)) this.breaches.push(`${id} was discarded`);
      this.transactions.set(id, rows);
    }
  }

  async discard(writers) {
    for (const writer of writers) {
      const id = writer.lastPrepared && idOf(writer, writer.lastPrepared.sequence);
      if (id && !this.transactions.has(id)) this.breaches.push(`${id} is discarded before its commit`);
    }
    this.discarded.push(...writers);
  }
}

const idOf = ({ job, attempt, subtask }, sequence: number) => `${job}/${attempt}/${subtask}/${sequence}`;

interface Options {
  destination?: Destination;
  /** How many rows each split has to begin with. Unless given, all. */
  available?: number[];
  controls?: Partial<typeof CONTROL>;
  fresh?: boolean;
  cluster?: EmbeddedCluster;
}

/** Submits a stream as a client would. `result` also closes its store. */
export async function start(graph: StreamJobGraph, options: Options = {}) {
  const { destination = new Destination(), fresh, cluster = sharedCluster } = options;
  const controls = new Int32Array(new SharedArrayBuffer(64)).fill(2 ** 31 - 1, CONTROL.available);
  const offer = (...rows: number[]) =>
    rows.forEach((count, split) => Atomics.store(controls, CONTROL.available + split, count));
  const set = (name: string, value: number) => Atomics.store(controls, CONTROL[name], value);
  offer(...(options.available ?? []));
  for (const [name, value] of Object.entries(options.controls ?? {})) set(name, value);
  const warnings: string[] = [];
  const checkpoints = await CheckpointStore.open(graph.name, graph.settings, { fresh });
  const onWarning = (message: string) => void warnings.push(message);
  const job = await cluster
    .submitStream(graph, { handles: { controls }, sinks: [destination as never], checkpoints, onWarning })
    .catch(async (error) => {
      await checkpoints?.close();
      throw error;
    });
  const result = job.result.finally(() => checkpoints?.close());
  const settled = result.catch(() => undefined);
  onTestFinished(async () => {
    job.cancel();
    await settled;
  });
  return {
    job,
    result,
    destination,
    warnings,
    offer,
    set,
    get: (name: keyof typeof CONTROL) => Atomics.load(controls, CONTROL[name]),
    stop: () => (job.stop(), result),
    cancel: () => (job.cancel(), expect(result).rejects.toThrow("cancelled")),
    hasCommitted: (rows: number) => until(() => destination.rows.length >= rows),
    hasWritten: (rows: number) => until(() => job.progress().recordsOut >= rows),
    /** Gives an array that grows as the client's rows arrive. */
    read() {
      const rows: number[][] = [];
      const done = (async () => {
        for await (const batch of job.batches) rows.push(...(readRows(batch, [BIGINT, BIGINT]) as number[][]));
        return rows;
      })();
      return { rows, done };
    },
  };
}
