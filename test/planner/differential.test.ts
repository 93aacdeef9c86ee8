import { DuckDBInstance } from "@duckdb/node-api";
import { expect, onTestFinished, test, vi } from "vitest";
import type * as registry from "../../src/connectors/registry.js";
import { openSession, runSql } from "../support/sessions.js";
import { RandomQueries, TABLES } from "./random-queries.js";

const QUERIES = Number(process.env.WEIR_TEST_QUERIES ?? 50);
const SEED = Number(process.env.WEIR_TEST_SEED ?? 1);
const ROW_COUNTS = [9, 12, 6, 3];

const statistics = vi.hoisted(() => ({ inflated: false }));

// Statistics never decide a result, so false ones bring out the plans for large tables on small ones.
vi.mock("../../src/connectors/registry.js", async (importOriginal) => {
  const original = await importOriginal<typeof registry>();
  const openSource: typeof original.openSource = async (table, context) => {
    const source = await original.openSource(table, context);
    if (!statistics.inflated) return source;
    const rows = 5 * 30 ** (Number(/t(\d)/.exec(table.name)![1]) + 1);
    const columns = [rows, Math.min(rows, 100_000), 50].map((distinct) => ({ distinct }));
    return { statistics: { rows, columns }, scan: (request) => source.scan(request) };
  };
  return { ...original, openSource };
});

const parallel = { "parallelism.default": "3" };
const CONFIGURATIONS: [name: string, settings: Record<string, string>, inflated: boolean][] = [
  ["one task", { "parallelism.default": "1" }, false],
  ["three tasks", parallel, false],
  ["pipelined shuffles", { ...parallel, "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" }, true],
  ["no broadcast", { ...parallel, "table.optimizer.join.broadcast-threshold": "-1" }, false],
  ["large tables", parallel, true],
  [
    "no chaining or reordering",
    { "pipeline.operator-chaining.enabled": "false", "table.optimizer.join-reorder-enabled": "false" },
    false,
  ],
];

test.for(CONFIGURATIONS)("random queries give DuckDB's answers with %s", async (configuration) => {
  const [, settings, inflated] = configuration;
  const random = new RandomQueries(SEED * 100 + CONFIGURATIONS.indexOf(configuration));
  const session = openSession({ settings, slots: 3 });
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  onTestFinished(() => instance.closeSync());
  const duckdb = await instance.connect();

  statistics.inflated = false;
  let script = "";
  for (const [index, table] of TABLES.entries()) {
    const parts = Array.from({ length: 3 }, () => `INSERT INTO ${table} VALUES ${random.rows(ROW_COUNTS[index] / 3)};`);
    script += `CREATE TABLE ${table} (a INT, b INT, c INT);\n${parts.join("\n")}\n`;
  }
  await duckdb.run(script);
  await runSql(session, script);
  statistics.inflated = inflated;

  const sorted = (rows: unknown[][]) => rows.map((row) => row.map((value) => value ?? "NULL").join(" | ")).sort();
  let compared = 0;
  for (let count = 0; count < QUERIES; count++) {
    const sql = random.next();
    // DuckDB refuses some correlated outer joins.
    const expected = await duckdb.runAndReadAll(sql).catch(() => null);
    if (expected === null) continue;
    const actual = await runSql(session, sql).then(
      ({ rows }) => sorted(rows),
      (error: Error) => error.stack,
    );
    expect.soft(actual, `${script}${sql}\n`).toEqual(sorted(expected.getRows()));
    compared++;
  }
  expect(compared).toBeGreaterThan(QUERIES * 0.8);
});
