// Both engines get the same SQL through the same API.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect, type Connection } from "../../src/index.js";
import type { Settings } from "../../src/options/option.js";
import { countOf } from "./events.js";
import type { NexmarkQuery } from "./queries.js";
import { quoted, sideInputDefinition, tableDefinitions } from "./tables.js";

export interface Workload {
  /** Holds the tables' files. */
  readonly folder: string;
  readonly events: number;
  readonly query: NexmarkQuery;
  /** The result's columns, as CREATE TABLE has them. */
  readonly columns: readonly { readonly name: string; readonly type: string }[];
  readonly options: Settings;
  readonly target?: string;
}

export interface Usage {
  readonly cpuSeconds: number;
  readonly peakBytes: number;
}

export interface Measurement extends Usage {
  /** The number of rows in the final table, and the sum of their hashes. */
  readonly digest: string;
}

/** Longer than a window in processing time, by enough for a slow machine. */
const TOTALS_TIMEOUT_MS = 300_000;

export async function columnsOf(folder: string, { sql }: NexmarkQuery): Promise<Workload["columns"]> {
  const db = await connect();
  try {
    const columns = [];
    for await (const { row } of db.stream(
      `${tableDefinitions(folder)}${sideInputDefinition(folder, false)} DESCRIBE ${sql}`,
    )) {
      columns.push({ name: `\`${row.name as string}\``, type: (row.type as string).replace(/ \*\w+\*$/, "") });
    }
    return columns;
  } finally {
    await db.close();
  }
}

/** Gives `use` a function that writes the query's changes to nowhere, or to files if it is about that. */
export function withSink<T>(workload: Workload, use: (run: () => Promise<void>) => Promise<T>): Promise<T> {
  const { query, columns } = workload;
  return withConnection(workload, async (db, scratch) => {
    const sink =
      query.partitionBy === undefined
        ? "WITH ('connector' = 'blackhole')"
        : `PARTITIONED BY (${query.partitionBy})
           WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = ${quoted(join(scratch, "output"))})`;
    await db.execute(`CREATE TABLE sink (${columns.map(({ name, type }) => `${name} ${type}`).join(", ")}) ${sink}`);
    return use(() => db.execute(`INSERT INTO sink ${query.sql}`, { fresh: true }));
  });
}

/** The engine folds its own changes, as millions of rows would take the gateway far longer than the query. */
export function digestOf(workload: Workload): Promise<string> {
  const { query, columns } = workload;
  return withConnection(workload, async (db) => {
    if (query.totalOf !== undefined) return digestOfTotals(db, workload, query.totalOf);
    const text = columns.map(({ name }) => `COALESCE(CAST(${name} AS STRING), 'NULL')`).join(" || '|' || ");
    const table = await db.query(`SELECT COUNT(*) AS n, SUM(${hashOf(text)}) AS h FROM (${query.sql})`);
    return table.numRows === 0 ? "0 rows" : `${table.getChild("n")?.get(0)} rows, ${table.getChild("h")?.get(0)}`;
  });
}

/** Flink drops the open windows of processing time when its input ends, so this input does not. */
async function digestOfTotals(db: Connection, { query, events }: Workload, column: string): Promise<string> {
  const endless = query.sql.replace("FROM bid", "FROM bid /*+ OPTIONS('source.monitor-interval' = '1 h') */");
  const weight = hashOf("CAST(bidder AS STRING)");
  const totals = `SELECT SUM(${column}) AS n, SUM(${column} * ${weight}) AS h FROM (${endless})`;
  for await (const { kind, row } of db.stream(totals, { signal: AbortSignal.timeout(TOTALS_TIMEOUT_MS) })) {
    const { n, h } = row as Record<string, bigint>;
    if (kind.startsWith("+") && n >= countOf("bid", events)) return `${n} bids, ${h}`;
  }
  throw new Error("The endless input ended.");
}

/** Java's string hash is linear, so a sum of them would miss values that changed rows. The square is not. */
function hashOf(text: string): string {
  const hash = `CAST(HASH_CODE(${text}) AS BIGINT)`;
  return `CAST(MOD(${hash} * ${hash}, 1000000007) AS BIGINT)`;
}

async function withConnection<T>(
  { folder, options, target }: Workload,
  use: (db: Connection, scratch: string) => Promise<T>,
): Promise<T> {
  const scratch = await mkdtemp(join(tmpdir(), "weir-nexmark-"));
  const shared = {
    "execution.runtime-mode": "streaming",
    "table.local-time-zone": "UTC",
    "execution.checkpointing.dir": join(scratch, "checkpoints"),
    "execution.checkpointing.interval": "3 min",
  };
  try {
    const db = await connect({ target, options: { ...shared, ...options }, onNotice() {}, onWarning() {} });
    try {
      await db.execute(tableDefinitions(folder) + sideInputDefinition(folder, target !== undefined));
      return await use(db, scratch);
    } finally {
      await db.close();
    }
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
