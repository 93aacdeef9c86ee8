import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { afterAll, onTestFinished } from "vitest";
import type { NumberColumn } from "../../../src/data/batch.js";
import { BIGINT } from "../../../src/data/types.js";
import { JOB_GRAPH_VERSION, type JobGraph } from "../../../src/planner/job-graph.js";
import type { RunningJob } from "../../../src/runtime/cluster/cluster.js";
import { MemoryPool } from "../../../src/data/memory.js";
import { EmbeddedCluster } from "../../../src/runtime/cluster/embedded-cluster.js";
import { linkToBuild } from "../../support/bundles.js";

const root = mkdtempSync(join(tmpdir(), "weir-test-"));
linkToBuild(root);
afterAll(() => rmSync(root, { recursive: true, force: true }));

const slotEntry = join(root, "slot.mjs");
const entryPoints = [join(import.meta.dirname, "scripted-slot.ts")];
buildSync({ entryPoints, outfile: slotEntry, bundle: true, platform: "node", format: "esm" });

const n = { kind: "column", id: 1, name: "n", type: BIGINT } as const;
const built = { ...n, id: 2 };

export const client = { sink: { kind: "client" } };
export const table = (spec = {}) => ({ sink: { kind: "table", index: 0, connector: "scripted", spec } });
export const limit = (count: number) => ({ operators: [{ kind: "limit", offset: 0, count }] });

/** One split for each subtask. */
export const source = (parallelism: number, spec: { batches: number; rows: number; [more: string]: unknown }) => ({
  parallelism,
  input: { kind: "source", connector: "scripted", spec, splits: [...Array(parallelism).keys()] },
});

/** Keeps the numbers that also arrive on the edge at this position. */
export const joinedWith = (buildEdge: number) => {
  const keys = [{ probe: n, build: built, nullsEqual: false }];
  return { operators: [{ kind: "hash-join", type: "inner", buildEdge, buildColumns: [built], keys, residual: null }] };
};

/** A job over one BIGINT column, with edges written as "a blocking hash b". */
function graphOf(vertices: Record<string, object>, links: string[], settings): JobGraph {
  const names = Object.keys(vertices);
  const edges = links.map((link, id) => {
    const [from, exchange, kind, to] = link.split(" ");
    const distribution = { kind, keys: [0] };
    return { id, from: names.indexOf(from), to: names.indexOf(to), exchange, distribution, types: [BIGINT] };
  });
  const complete = ([name, vertex], id: number) => {
    const inputs = edges.filter((edge) => edge.to === id && edge.id !== vertex.operators?.[0].buildEdge);
    const input = { kind: "edges", edges: inputs.map((edge) => edge.id) };
    const columns = { inputColumns: [n], outputColumns: [n] };
    return {
      id,
      name,
      parallelism: 1,
      slotSharingGroup: "default",
      input,
      operators: [],
      sink: null,
      ...columns,
      ...vertex,
    };
  };
  const context = { timeZone: "UTC", startMs: 0 };
  return {
    version: JOB_GRAPH_VERSION,
    name: "test",
    context,
    settings,
    vertices: Object.entries(vertices).map(complete),
    edges,
  } as never;
}

/** A cluster that is closed after the test, with a folder of its own for results. */
export function scriptedCluster(slots?: number, entry = slotEntry) {
  const cluster = new EmbeddedCluster({ slots, slotEntry: entry, memory: new MemoryPool() });
  onTestFinished(() => cluster.close());
  const folder = mkdtempSync(join(root, "results-"));
  const counters = new Int32Array(new SharedArrayBuffer(32));
  const submit = (vertices: Record<string, object>, edges: string[] = [], settings = {}, submission = {}) =>
    cluster.submit(graphOf(vertices, edges, { "io.tmp.dirs": folder, ...settings }), {
      handles: { counters },
      ...submission,
    });
  return { cluster, folder, counters, submit };
}

export async function numbersOf(job: RunningJob): Promise<number[]> {
  const result = await job.result;
  const numbers = [...result.batches()].flatMap((batch) => [...(batch.columns[0] as NumberColumn).values]);
  result.release();
  return numbers;
}

export const sorted = (numbers: number[]) => numbers.toSorted((a, b) => a - b);
export const upTo = (count: number) => [...Array(count).keys()];
