import { describe, expect, test } from "vitest";
import { isStreamVertex } from "../../src/planner/job-graph.js";
import { slotGroupsOf, streamSlotsOf } from "../../src/planner/stream/slot-groups.js";
import { withParallelism } from "../../src/planner/stream/with-parallelism.js";
import * as batch from "../planner/plans.js";
import * as stream from "../stream-planner/plans.js";

/** One line for each vertex: its tasks, its group, and how its rows leave. */
function layout({ vertices, edges }): string[] {
  return vertices.map(({ id, name, parallelism, slotSharingGroup: group, outputColumns, adaptive }) => {
    const sent = edges
      .filter(({ from }) => from === id)
      .map(
        ({ distribution: { kind, keys } }) =>
          ` => ${kind}${keys ? `(${keys.map((at) => outputColumns[at].name)})` : ""}`,
      );
    const named = /^(default|group-\d+)$/.test(group) ? "" : ` in ${group}`;
    return `${adaptive ? "<=" : ""}${parallelism} x ${name}${named}${sent.join("")}`;
  });
}

const streamed = async (sql: string, settings = {}) => layout((await stream.plan(sql, settings)).graph);
const batched = async (sql: string, settings = {}, request = {}) =>
  layout((await batch.plan(sql, settings, request)).graph);

describe("in a stream", () => {
  test("a hint places its own block, and neither its tables nor its subqueries", async () => {
    const sql = `SELECT /*+ PARALLELISM(2), SLOT_SHARING_GROUP('outer') */ n, COUNT(*)
      FROM (SELECT auction, COUNT(*) AS n FROM bids GROUP BY auction) GROUP BY n`;
    expect(await streamed(sql)).toMatchInlineSnapshot(`
      [
        "4 x Scan bids => key-group(auction)",
        "4 x GroupAggregate => key-group(n)",
        "2 x GroupAggregate in outer",
      ]
    `);
  });

  test("a map gets a vertex of its own, and what follows inherits its group", async () => {
    const sql = `SELECT name, COUNT(*)
      FROM (SELECT /*+ PARALLELISM(6), SLOT_SHARING_GROUP('map') */ UPPER(bidder) AS name FROM bids) GROUP BY name`;
    expect(await streamed(sql)).toMatchInlineSnapshot(`
      [
        "4 x Scan bids => rebalance",
        "6 x Project in map => key-group(name)",
        "4 x GroupAggregate in map",
      ]
    `);
  });

  test("a join is in the block that has both of its sides, and inputs in two groups meet in the default one", async () => {
    const join = (
      hint: string,
    ) => `SELECT ${hint} price, seller FROM bids /*+ OPTIONS('scan.slot-sharing-group' = 'a') */
      JOIN (SELECT /*+ SLOT_SHARING_GROUP('b') */ * FROM auctions) AS o ON auction = o.id`;
    expect(await streamed(join(""))).toMatchInlineSnapshot(`
      [
        "1 x Scan auctions => forward",
        "4 x Scan bids in a => key-group(auction)",
        "1 x Merge in b => key-group(id)",
        "4 x RegularJoin",
      ]
    `);
    expect((await streamed(join("/*+ PARALLELISM(7) */"))).at(-1)).toMatch(/^7 x .*Join/);
  });

  test("a sink with other tasks gets each key's records in one of them", async () => {
    const sql = `CREATE TABLE keyed (k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED)
        WITH ('sink.parallelism' = '8', 'sink.slot-sharing-group' = 'out');
      INSERT INTO keyed SELECT bidder, price FROM bids`;
    expect(await streamed(sql)).toMatchInlineSnapshot(`
      [
        "4 x Scan bids -> Project => key-group(k)",
        "8 x Sink in out",
      ]
    `);
  });

  test("so does one without a key, if the source has one", async () => {
    const into = (table: string) =>
      `INSERT INTO log /*+ OPTIONS('sink.parallelism' = '3') */ SELECT bidder, 1 FROM ${table}`;
    expect((await streamed(into("rates")))[0]).toMatch(/=> key-group\(bidder\)$/);
    expect((await streamed(into("bids")))[0]).toMatch(/=> rebalance$/);
  });

  test("EXPLAIN shows the groups, and needs the sum of their widest vertices", async () => {
    const sql = `INSERT INTO changes /*+ OPTIONS('sink.slot-sharing-group' = 'out', 'sink.parallelism' = '3') */
      SELECT /*+ PARALLELISM(2) */ bidder, COUNT(*) FROM bids GROUP BY bidder`;
    expect(`\n${/== Placement ==[^]*/.exec((await stream.plan(sql)).explain())[0]}\n`).toMatchInlineSnapshot(`
      "
      == Placement ==
      Group 'default', 4 slots: vertex 0 (4 tasks), vertex 1 (2 tasks)
      Group 'out', 3 slots: vertex 2 (3 tasks)

      == Regions ==
      1 region of 9 tasks in 7 slots: [0: Scan bids] + [1: GroupAggregate] + [2: Sink]
      Slots needed: 7
      "
    `);
  });

  test("regions that run side by side all count", async () => {
    const planned = await stream.plan(
      "INSERT INTO log /*+ OPTIONS('sink.slot-sharing-group' = 'out') */ SELECT bidder, 1 FROM bids",
    );
    expect(planned.explain()).toMatch(/4 regions of 2 tasks in 2 slots.*\nSlots needed: 8$/);
  });
});

describe("a rescale", () => {
  const single = { "parallelism.default": "1" };
  const elastic = { ...single, "jobmanager.scheduler": "adaptive" };
  const limits = ({ vertices }) => vertices.filter(isStreamVertex).map(({ maxParallelism }) => maxParallelism);
  const to = (graph, ...tasks: number[]) => withParallelism(graph, new Map(tasks.entries()));
  const counts = "SELECT auction, COUNT(*) AS n FROM bids GROUP BY auction";

  test("finds the shuffles that one task did not need, unless the job was never to rescale", async () => {
    const { graph } = await stream.plan(`SELECT MAX(n) FROM (${counts})`, elastic);
    expect(limits(graph)).toEqual([128, 128, 1]);
    expect(layout(to(graph, 2, 3, 1))).toMatchInlineSnapshot(`
      [
        "2 x Scan bids => key-group(auction)",
        "3 x GroupAggregate => gather",
        "1 x GroupAggregate",
      ]
    `);
    expect(() => to(graph, 1, 1, 2)).toThrow("vertex 2 can have 2 tasks");
    expect(() => to(graph, 1, 129)).toThrow("vertex 1 can have 129 tasks");
    expect(limits((await stream.plan(counts, single)).graph)).toEqual([1]);
  });

  test("turns a forward edge into one that keeps each key in order, and back", async () => {
    const sql = `INSERT INTO changes /*+ OPTIONS('sink.slot-sharing-group' = 'out') */ SELECT bidder, COUNT(*) FROM bids GROUP BY bidder`;
    const { graph } = await stream.plan(sql, elastic);
    const uneven = to(graph, 4, 2, 3);
    expect(layout(uneven)[1]).toMatch(/=> key-group\(bidder\)$/);
    expect(slotGroupsOf(uneven)).toEqual([
      { name: "default", vertices: [0, 1], slots: 4 },
      { name: "out", vertices: [2], slots: 3 },
    ]);
    expect(streamSlotsOf(uneven)).toBe(7);
    expect(to(uneven, 1, 1, 1)).toEqual(graph);
  });

  test("never spreads rows that were put in order", async () => {
    const sql = `INSERT INTO log /*+ OPTIONS('sink.slot-sharing-group' = 'out') */
      SELECT bidder, SUM(price) OVER (ORDER BY ts) FROM bids`;
    expect(limits((await stream.plan(sql, elastic)).graph)).toEqual([128, 1, 1]);
  });
});

describe("in a batch", () => {
  test("a hint sets the tasks of its block's scans and shuffles, and no estimate overrules it", async () => {
    const sql = `SELECT /*+ PARALLELISM(3) */ n, COUNT(*) FROM (SELECT sale, SUM(units) AS n FROM sales GROUP BY sale) GROUP BY n`;
    expect(await batched(sql)).toMatchInlineSnapshot(`
      [
        "8 x Scan sales => hash(sale)",
        "<=32 x Aggregate -> Project => rebalance",
        "3 x PartialAggregate => hash(n)",
        "3 x Aggregate",
      ]
    `);
    expect(await batched("SELECT /*+ PARALLELISM(3) */ city, COUNT(*) FROM shops GROUP BY city"))
      .toMatchInlineSnapshot(`
      [
        "3 x Scan shops -> PartialAggregate => hash(city)",
        "3 x Aggregate",
      ]
    `);
  });

  test("a shuffled stage has room to grow, beyond the cores only if it is thought to be large", async () => {
    const lastOf = async (table: string, key: string, settings = {}) =>
      (await batched(`SELECT ${key}, LISTAGG(CAST(${key} AS STRING)) FROM ${table} GROUP BY ${key}`, settings)).at(-1);
    expect(await lastOf("sales", "sale")).toMatch(/^<=32 x/);
    expect(await lastOf("items", "id")).toMatch(/^<=4 x/);
    expect(await lastOf("shops", "code")).toMatch(/^1 x/);
    const tuned = { "execution.batch.adaptive.auto-parallelism.max-parallelism": "50" };
    expect(await lastOf("shops", "code", tuned)).toMatch(/^<=50 x/);
  });

  test("an aggregate of many groups gets more subpartitions than cores", async () => {
    const lastOf = async (sql: string) => (await batched(sql)).at(-1);
    expect(await lastOf("SELECT line, COUNT(*) FROM logs GROUP BY line")).toMatch(/^<=15 x Aggregate/);
    expect(await lastOf("SELECT line, COUNT(*) OVER (PARTITION BY line) FROM logs")).toMatch(/^<=4 x Over/);
  });

  test("a group has slots of its own in a pipelined region", async () => {
    const sql = "SELECT /*+ PARALLELISM(2), SLOT_SHARING_GROUP('sums') */ city, COUNT(*) FROM shops GROUP BY city";
    const pipelined = { "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" };
    expect(await batched(sql, pipelined)).toMatchInlineSnapshot(`
      [
        "2 x Scan shops => forward",
        "2 x PartialAggregate in sums => hash(city)",
        "2 x Aggregate in sums",
      ]
    `);
    expect(await batch.section("Regions", sql, pipelined)).toContain("Slots needed: 4");
  });

  test("a sink with other tasks gets each key's records in one of them", async () => {
    const request = { sinkOptions: { "sink.parallelism": "3", "sink.slot-sharing-group": "out" }, sinkKey: [1] };
    expect(await batched("SELECT units, shop FROM sales", {}, request)).toMatchInlineSnapshot(`
      [
        "8 x Scan sales => hash(shop)",
        "3 x Merge in out",
      ]
    `);
  });
});
