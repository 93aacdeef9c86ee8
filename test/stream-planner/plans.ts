import { isStreamVertex } from "../../src/planner/job-graph.js";
import { planStreamJob } from "../../src/planner/stream/plan-stream-job.js";
import { streamTablesOf } from "../../src/planner/stream/tables.js";
import { bindScript } from "../sql/support/bind.js";

/** The tables' options stand in for what their connectors would say. */
const DEFINITIONS = `
  CREATE TABLE bids (id INT, auction INT, bidder STRING, price INT, ts TIMESTAMP(3), pt AS PROCTIME(),
    WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH ('readers' = '8');
  CREATE TABLE auctions (id INT, seller STRING, opened TIMESTAMP(3), WATERMARK FOR opened AS opened);
  CREATE TABLE events (kind STRING, ms BIGINT, at AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR at AS at);
  CREATE TABLE people (name STRING, city STRING, born TIMESTAMP(3));
  CREATE TABLE rates (bidder STRING, rate INT, since TIMESTAMP(3), WATERMARK FOR since AS since,
    PRIMARY KEY (bidder) NOT ENFORCED);
  CREATE TABLE products (id INT, category STRING, stock INT) WITH ('mode' = 'retract', 'readers' = '3');
  CREATE TABLE users (id INT, city STRING, age INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('mode' = 'upsert');
  CREATE TABLE log (k STRING, n BIGINT);
  CREATE TABLE changes (k STRING, n BIGINT) WITH ('mode' = 'retract');
  CREATE TABLE totals (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED) WITH ('mode' = 'upsert');
`;

const context = { timeZone: "UTC", startMs: 0 };

function streamSource({ options }) {
  const scan = ({ columns, filters }) => ({
    connector: "test",
    spec: { columns: columns.map(({ index }) => index), filters: filters.length },
    usefulReaders: Number(options.readers ?? 1),
    replayable: true,
  });
  return { bounded: false, changelog: options.mode ?? "insert-only", identity: {}, scan };
}

function batchSource({ columns }) {
  const statistics = { rows: 100, columns: columns.map(() => ({})) };
  return { statistics, scan: () => ({ connector: "test", spec: null, splits: [0] }) };
}

function sinkOf(table) {
  const { mode = "insert-only", guarantee = "at-least-once" } = table.options;
  return { kind: "table", table, sink: { connector: "test", spec: null, accepts: mode, guarantee } };
}

/** Plans the script's last statement for four cores. */
export async function plan(sql: string, settings = {}) {
  const bound = await bindScript(DEFINITIONS + sql);
  const outputs = (bound.inserts ?? [bound]).map(({ query, sink }) => ({
    query,
    sink: sink ? sinkOf(sink) : { kind: "client" },
  }));
  const { streamed, lookedUp } = streamTablesOf(outputs.map(({ query }) => query));
  const sources = new Map(streamed.map((table) => [table, streamSource(table)]));
  const lookups = new Map(lookedUp.map((table) => [table, batchSource(table)]));
  const warnings: string[] = [];
  const warn = (message: string) => warnings.push(message);
  return { ...planStreamJob({ outputs, sources, lookups, settings, context, cores: 4, warn }), warnings };
}

/** The operators of EXPLAIN, with their changelog modes, but without what only moves rows about. */
export async function operators(...args: Parameters<typeof plan>): Promise<string> {
  const [vertices] = (await plan(...args)).explain().split("== Vertices ==\n")[1].split("\n\n");
  const lines = vertices.split("\n").filter((line) => !/^(Vertex| {2}(Send|Receive|Return|Write)) /.test(line));
  return `\n${lines.map((line) => line.trim().replace(/, state .*/, "]")).join("\n")}\n`;
}

/** One line for each vertex, with its parallelism and the edges that it sends on. */
export async function stages(...args: Parameters<typeof plan>): Promise<string> {
  const { vertices, edges } = (await plan(...args)).graph;
  const lines = vertices.map(({ id, name, parallelism, outputColumns }) => {
    const sent = edges
      .filter(({ from }) => from === id)
      .map(({ exchange, distribution: { kind, keys }, to }) => {
        const by = keys ? `(${keys.map((at) => outputColumns[at].name).join(", ")})` : "";
        return ` => ${exchange === "blocking" ? "blocking " : ""}${kind}${by} to ${to}`;
      });
    return `${id}: ${parallelism} x ${name}${sent.join("")}`;
  });
  return `\n${lines.join("\n")}\n`;
}

/** The shape of every piece of state, by its uid. */
export async function identities(...args: Parameters<typeof plan>) {
  const vertices = (await plan(...args)).graph.vertices.filter(isStreamVertex);
  const parts = vertices.flatMap(({ input, operators, sink }) => [input, ...operators, sink]);
  return Object.fromEntries(
    parts.filter((part) => part?.identity).map(({ identity }) => [identity.uid, identity.shape]),
  );
}
