import { describe, expect, test } from "vitest";
import { plan, stages } from "./plans.js";

const sourcesOf = async (sql: string, settings = {}) =>
  (await plan(sql, settings)).graph.vertices.map(({ input }) => input).filter(({ kind }) => kind === "stream-source");

describe("vertices", () => {
  test("a job without a shuffle is one chain, with no more readers than are useful", async () => {
    const sql = `INSERT INTO log SELECT name, 1 FROM people WHERE city <> 'x'`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 1 x Scan people -> Filter -> Project -> Project
      "
    `);
  });

  test("a second aggregate by the same keys needs no shuffle", async () => {
    const sql = `SELECT MAX(n) FROM (SELECT bidder, COUNT(*) AS n FROM bids GROUP BY bidder) GROUP BY bidder`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 4 x Scan bids => key-group(bidder) to 1
      1: 4 x GroupAggregate -> GroupAggregate
      "
    `);
  });

  test("one task needs no edges", async () => {
    const sql = `SELECT COUNT(*) FROM bids GROUP BY bidder`;
    expect(await stages(sql, { "parallelism.default": "1" })).toMatchInlineSnapshot(`
      "
      0: 1 x Scan bids -> GroupAggregate
      "
    `);
  });

  test("updates are never dealt out in turn", async () => {
    const sql = `INSERT INTO changes /*+ OPTIONS('sink.parallelism' = '2') */ SELECT category, stock FROM products`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 3 x Scan products -> Project => key-group(category, n) to 1
      1: 2 x Sink
      "
    `);
  });

  test("inserts are", async () => {
    const sql = `INSERT INTO log /*+ OPTIONS('sink.parallelism' = '2') */
      SELECT name, 1 FROM people /*+ OPTIONS('scan.parallelism' = '5') */`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 5 x Scan people -> Project -> Project => rebalance to 1
      1: 2 x Sink
      "
    `);
  });

  test("a lookup table is a blocking broadcast", async () => {
    const sql = `SELECT city FROM bids JOIN people FOR SYSTEM_TIME AS OF PROCTIME() ON bidder = name`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 1 x Scan people => blocking broadcast to 1
      1: 4 x Scan bids -> LookupJoin
      "
    `);
  });

  test("a set reads a table once", async () => {
    const sql = `EXECUTE STATEMENT SET BEGIN
      INSERT INTO log SELECT bidder, id FROM bids;
      INSERT INTO totals SELECT bidder, SUM(price) FROM bids GROUP BY bidder;
    END`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 4 x Scan bids => forward to 1 => forward to 2
      1: 4 x Project
      2: 4 x Merge => key-group(bidder) to 3
      3: 4 x GroupAggregate -> Project -> Filter => key-group(k) to 4
      4: 4 x Sink
      "
    `);
  });
});

describe("sources", () => {
  test("may skip rows only if that changes no watermark and no changelog", async () => {
    const filters = async (sql: string) => (await sourcesOf(sql))[0].spec.filters;
    expect(await filters("SELECT name FROM people WHERE city = 'x'")).toBe(1);
    expect(await filters("SELECT id FROM bids WHERE price > 1")).toBe(0);
    expect(await filters("SELECT id FROM products WHERE stock > 1")).toBe(0);
  });

  test("take their idle timeout from the table, or else from the session", async () => {
    const sql = `SELECT id FROM bids /*+ OPTIONS('scan.watermark.idle-timeout' = '2 s') */ UNION ALL SELECT id FROM auctions`;
    const sources = await sourcesOf(sql, { "table.exec.source.idle-timeout": "1 min" });
    expect(sources.map(({ watermark }) => [watermark.label, watermark.idleTimeoutMs])).toEqual([
      ["bids.ts", 2000],
      ["auctions.opened", 60_000],
    ]);
  });
});

test("operators are told the state's time to live", async () => {
  const { graph } = await plan("SELECT DISTINCT id FROM bids", { "table.exec.state.ttl": "1 h" });
  expect(graph.vertices.flatMap(({ operators }) => operators).map(({ ttlMs }) => ttlMs)).toEqual([3_600_000]);
});

test("a job is named after its sinks unless it has a name", async () => {
  const sql = "BEGIN STATEMENT SET; INSERT INTO totals VALUES ('a', 1); INSERT INTO log VALUES ('a', 1); END;";
  expect((await plan(sql)).graph.name).toBe("log,totals");
  expect((await plan(sql, { "pipeline.name": "mine" })).graph.name).toBe("mine");
});

test("the client is told whether rows update", async () => {
  expect((await plan("SELECT id FROM bids")).updating).toBe(false);
  expect((await plan("SELECT COUNT(*) FROM bids")).updating).toBe(true);
});
