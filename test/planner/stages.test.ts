import { describe, expect, test } from "vitest";
import { describeRegions, explain } from "../../src/planner/explain.js";
import { plan, section, stages } from "./plans.js";

describe("parallelism", () => {
  test("a small query is one task", async () => {
    const sql = `SELECT city, COUNT(*) FROM shops GROUP BY city ORDER BY 2 LIMIT 3`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 1 x Scan shops -> Aggregate -> TopN
      "
    `);
  });

  test("a chosen parallelism holds for small tables too", async () => {
    const sql = `SELECT city, COUNT(*) FROM shops GROUP BY city ORDER BY 2 LIMIT 3`;
    expect(await stages(sql, { "parallelism.default": "3" })).toMatchInlineSnapshot(`
      "
      0: 3 x Scan shops -> PartialAggregate => blocking hash to 1
      1: 3 x Aggregate -> TopN => blocking gather to 2
      2: 1 x TopN
      "
    `);
  });

  test("a large scan gets a multiple of the cores, and a few groups get one task", async () => {
    const sql = `SELECT shop, SUM(units) FROM sales GROUP BY shop`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales -> PartialAggregate => blocking gather to 1
      1: 1 x Aggregate -> Project
      "
    `);
  });

  test("a LIMIT that one task can satisfy starts only one", async () => {
    const sql = `SELECT * FROM sales WHERE units = 1 LIMIT 10`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 1 x Scan sales -> Filter -> Limit
      "
    `);
  });

  test("a scan of long rows gets its tasks by bytes, unless a limit ends it early", async () => {
    expect(await stages("SELECT line FROM logs")).toBe("\n0: 16 x Scan logs\n");
    expect(await stages("SELECT line FROM logs LIMIT 500000")).toContain("0: 8 x Scan logs");
  });

  test("a table may set its own", async () => {
    const sql = `SELECT * FROM shops /*+ OPTIONS('scan.parallelism' = '5') */`;
    expect(await stages(sql, { "parallelism.default": "3" })).toMatchInlineSnapshot(`
      "
      0: 5 x Scan shops
      "
    `);
  });
});

describe("aggregates", () => {
  test("a unique key is not aggregated before the shuffle", async () => {
    const sql = `SELECT sale, SUM(units) FROM sales GROUP BY sale`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales => blocking hash to 1
      1: 8 x Aggregate -> Project
      "
    `);
  });

  test("nor is a function that cannot be merged", async () => {
    const sql = `SELECT shop, LISTAGG(note) FROM sales GROUP BY shop`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales => blocking hash to 1
      1: 8 x Aggregate
      "
    `);
  });

  test("nor anything, on request", async () => {
    const sql = `SELECT COUNT(*) FROM sales`;
    expect(await stages(sql, { "table.optimizer.agg-phase-strategy": "ONE_PHASE" })).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales => blocking gather to 1
      1: 1 x Aggregate
      "
    `);
  });

  test("each input of a union is aggregated where it is read", async () => {
    const sql = `SELECT MAX(k) FROM (SELECT sale AS k FROM sales UNION ALL SELECT refunded FROM refunds)`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales -> Project -> PartialAggregate => blocking gather to 2
      1: 4 x Scan refunds -> Project -> PartialAggregate => blocking gather to 2
      2: 1 x Aggregate
      "
    `);
  });
});

describe("joins", () => {
  test("the small side is broadcast, wherever it is written", async () => {
    const sql = `SELECT label, note FROM items JOIN sales ON id = item`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 2 x Scan items => blocking broadcast to 1
      1: 8 x Scan sales -> inner join
      "
    `);
  });

  test("two large sides are partitioned, and the partitioning is used again", async () => {
    const sql = `SELECT refunded, MAX(note), MAX(reason) FROM sales JOIN refunds ON sale = refunded GROUP BY refunded`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 4 x Scan refunds => blocking hash to 2
      1: 8 x Scan sales => blocking hash to 2
      2: 12 x inner join -> Aggregate
      "
    `);
  });

  test("a small preserved side builds", async () => {
    const sql = `SELECT label, note FROM items LEFT JOIN sales ON id = item`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 2 x Scan items => blocking hash to 2
      1: 8 x Scan sales => blocking hash to 2
      2: 8 x build-outer join
      "
    `);
  });

  test("a key that can fail still makes a hash join", async () => {
    const sql = `SELECT units FROM sales, shops WHERE CAST(name AS INT) = shop`;
    expect(await stages(sql)).toMatchInlineSnapshot(`
      "
      0: 1 x Scan shops -> Project => blocking broadcast to 1
      1: 8 x Scan sales -> inner join
      "
    `);
  });

  test("broadcasts can be turned off", async () => {
    const sql = `SELECT name FROM shops JOIN cities ON city = zip`;
    expect(await stages(sql, { "parallelism.default": "3", "table.optimizer.join.broadcast-threshold": "-1" }))
      .toMatchInlineSnapshot(`
      "
      0: 3 x Scan cities => blocking hash to 2
      1: 3 x Scan shops => blocking hash to 2
      2: 3 x inner join
      "
    `);
  });
});

describe("exchanges", () => {
  test("pipelined shuffles leave the build side blocking", async () => {
    const sql = `SELECT city, COUNT(*) FROM sales JOIN shops ON shop = code GROUP BY city`;
    expect(await stages(sql, { "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" })).toMatchInlineSnapshot(`
      "
      0: 1 x Scan shops => blocking broadcast to 2
      1: 4 x Scan sales -> PartialAggregate => pipelined gather to 2
      2: 1 x Aggregate -> inner join -> Aggregate
      "
    `);
  });

  test("a shared result and the rows for a LIMIT are blocking in any mode", async () => {
    const sql = `WITH v AS (SELECT item, MAX(units) AS m FROM sales GROUP BY item) SELECT * FROM v UNION ALL SELECT * FROM v LIMIT 5`;
    expect(await stages(sql, { "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" })).toMatchInlineSnapshot(`
      "
      0: 4 x Scan sales -> PartialAggregate => pipelined hash to 1
      1: 4 x Aggregate => blocking forward to 2 => blocking forward to 3
      2: 4 x Project -> Limit => blocking gather to 4
      3: 4 x Project -> Limit => blocking gather to 4
      4: 1 x Limit
      "
    `);
  });

  test("without chaining, operators are vertices on pipelined forward edges", async () => {
    const sql = `SELECT shop, COUNT(*) FROM sales WHERE units > 1 GROUP BY shop`;
    expect(await stages(sql, { "pipeline.operator-chaining.enabled": "false" })).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales => pipelined forward to 1
      1: 8 x Filter => pipelined forward to 2
      2: 8 x PartialAggregate => blocking gather to 3
      3: 1 x Aggregate
      "
    `);
  });
});

describe("the job graph", () => {
  const grouped = "SELECT city, COUNT(*) AS n FROM shops JOIN cities ON city = zip WHERE country <> 'x' GROUP BY city";
  const pipelined = { "parallelism.default": "3", "execution.batch-shuffle-mode": "ALL_EXCHANGES_PIPELINED" };

  test("EXPLAIN shows every stage", async () => {
    expect(`\n${explain(await plan(grouped, pipelined))}\n`).toMatchInlineSnapshot(`
      "
      == Logical plan ==
      Aggregate COUNT(*) AS $count BY city
        Filter country <> 'x'
          Join inner ON city = zip
            Scan shops (code, city, name)
            Scan cities (zip, country)

      == Optimised plan ==
      Aggregate COUNT(*) AS $count BY city  ~95 rows
        Join inner ON city = zip  ~950 rows
          Scan shops (city)  ~1,000 rows
          Filter country <> 'x'  ~95 rows
            Scan cities (zip, country)  ~100 rows

      == Vertices ==
      Vertex 0, parallelism 3
        Scan cities, 3 splits (zip, country)
        Filter country <> 'x'
        Send to edge 0 (zip)
      Vertex 1, parallelism 3
        Scan shops, 3 splits (city)
        HashJoin inner ON city = zip (builds from edge 0)
        PartialAggregate COUNT(*) AS $count#2 BY city
        Send to edge 1 (city, $count#2)
      Vertex 2, parallelism 3
        Receive from edge 1 (city, $count#2)
        Aggregate $SUM($count#2) AS $count BY city
        Return to the client (city, $count)

      == Edges ==
      Edge 0: vertex 0 -> vertex 1, blocking, broadcast
      Edge 1: vertex 1 -> vertex 2, pipelined, hash(city)

      == Placement ==
      Group 'group-0': vertex 0 (3 tasks)
      Group 'group-2': vertex 1 (3 tasks), vertex 2 (3 tasks)

      == Regions ==
      3 regions of 1 task in 1 slot: [0: Scan cities -> Filter]
      1 region of 6 tasks in 3 slots: [1: Scan shops -> HashJoin -> PartialAggregate] + [2: Aggregate]
      Slots needed: 3
      "
    `);
  });

  test("it survives JSON, and takes its name from the options", async () => {
    const { graph } = await plan(grouped, { "pipeline.name": "nightly" });
    expect(JSON.parse(JSON.stringify(graph))).toEqual(graph);
    expect(graph.name).toBe("nightly");
  });

  test("a named slot sharing group needs slots of its own", async () => {
    const sql = "SELECT city, COUNT(*) FROM shops /*+ OPTIONS('scan.slot-sharing-group' = 'io') */ GROUP BY city";
    expect(describeRegions((await plan(sql, pipelined)).graph)).toContain("Slots needed: 6");
  });

  test("a sink may set its parallelism", async () => {
    const sinkOptions = { "sink.parallelism": "2" };
    expect(await stages("SELECT * FROM sales", {}, { sinkOptions })).toMatchInlineSnapshot(`
      "
      0: 8 x Scan sales => blocking rebalance to 1
      1: 2 x Merge
      "
    `);
  });

  test("a connector is offered only the filters that cannot fail", async () => {
    const { graph } = await plan("SELECT * FROM shops WHERE code > 1 AND 10 / city > 1");
    expect(graph.vertices[0].input).toMatchObject({ spec: { filters: 1 } });
  });

  test("EXPLAIN shows no table option and no control character", async () => {
    const text = explain(
      await plan("SELECT name || '\u001b' AS `a\nb` FROM shops /*+ OPTIONS('password' = 'hunter2') */"),
    );
    expect(text).not.toContain("hunter2");
    expect(text).toContain("name || '\\u001b' AS `a\\nb`");
  });

  test("hybrid shuffles are refused", async () => {
    const settings = { "execution.batch-shuffle-mode": "ALL_EXCHANGES_HYBRID_FULL" };
    await expect(plan(grouped, settings)).rejects.toThrow("hybrid shuffles are not supported");
  });
});

describe("large queries", () => {
  const times = (count, text) => Array.from({ length: count }, (_, index) => text(index));

  test("forty tables in any order are joined on their keys", async () => {
    const tables = times(40, (index) => `shops AS s${(index * 7) % 40}`);
    const links = times(39, (index) => `s${index}.city = s${index + 1}.code`);
    const sql = `SELECT COUNT(*) FROM ${tables} WHERE ${links.join(" AND ")}`;
    const vertices = await section("Vertices", sql, { "table.optimizer.reuse-sub-plan-enabled": "false" });
    expect(vertices.match(/HashJoin/g)).toHaveLength(39);
  });

  test.for([
    ["uncorrelated", "TRUE"],
    ["correlated", "zip > s29.zip"],
  ])("nested %s NOT INs do not double the plan at each level", async ([, condition]) => {
    const levels = times(30, (level) => `SELECT zip FROM cities AS s${level} WHERE ${condition} AND zip NOT IN`);
    const sql = levels.reduce((inner, level) => `${level} (${inner})`, "SELECT zip FROM cities");
    expect((await plan(sql)).graph.vertices.length).toBeLessThan(300);
  });

  test("nested grouping sets do not double the estimate, and the tasks, at each level", async () => {
    const levels = times(40, () => "SELECT zip, MAX(country) AS country FROM");
    const sql = levels.reduce((inner, level) => `${level} (${inner}) GROUP BY ROLLUP (zip)`, "TABLE cities");
    expect(new Set((await plan(sql)).graph.vertices.map((vertex) => vertex.parallelism))).toEqual(new Set([1]));
  });

  test("a union of constants is one task", async () => {
    const sql = times(500, (index) => `SELECT ${index}`).join(" UNION ALL ");
    expect(await stages(sql)).toBe("\n0: 1 x Values\n");
  });
});
