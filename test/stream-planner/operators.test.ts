import { describe, expect, test } from "vitest";
import { operators } from "./plans.js";

const TUMBLE = "TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '1' MINUTE)";
const HOP = "HOP(TABLE bids, DESCRIPTOR(ts), INTERVAL '1' MINUTE, INTERVAL '5' MINUTE)";
const SESSION = "SESSION(TABLE bids PARTITION BY bidder, DESCRIPTOR(ts), INTERVAL '1' MINUTE)";

describe("window aggregates", () => {
  test("assign their own windows through filters, projections and ROLLUP", async () => {
    const sql = `SELECT window_time, UPPER(bidder), SUM(price * 2) FROM ${HOP}
      WHERE 10 / price > 1 AND HOUR(window_start) = 9 GROUP BY window_start, window_end, window_time, ROLLUP (UPPER(bidder))`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, price, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Filter 10 / price > 1  [insert-only]
      Project UPPER(bidder) AS $key  [insert-only]
      Expand ($key, 1), (NULL, 2) AS $key#2, $set  [insert-only]
      Project price * 2 AS argument  [insert-only]
      WindowAggregate SUM(argument) AS $sum BY $key#2, $set IN HOP(slide 60000 ms, size 300000 ms) OF ts  [insert-only]
      Filter HOUR(window_start) = 9  [insert-only]
      Project window_start AS window_start#2, window_end AS window_end#2, window_end - INTERVAL '+0 00:00:00.001' AS window_time#2  [insert-only]
      "
    `);
  });

  test("take attached windows when an argument reads one", async () => {
    const sql = `SELECT MAX(TIMESTAMPDIFF(SECOND, window_start, ts)) FROM ${HOP} GROUP BY window_start, window_end`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      TimeWindow ts HOP(slide 60000 ms, size 300000 ms) AS window_start, window_end  [insert-only]
      Project TIMESTAMPDIFF('SECOND', window_start, ts) AS argument  [insert-only]
      WindowAggregate MAX(argument) AS $max IN window_start..window_end  [insert-only]
      "
    `);
  });

  test("form sessions before a filter drops any of their rows", async () => {
    const sql = `SELECT COUNT(*) FROM ${SESSION} WHERE price > 5 GROUP BY bidder, window_start, window_end`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, price, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      SessionRows gap 60000 ms OF ts BY bidder  [insert-only]
      Filter price > 5  [insert-only]
      WindowAggregate COUNT(*) AS $count BY bidder IN window_start..window_end  [insert-only]
      "
    `);
  });

  test("cascade through window_time, here of a computed local time", async () => {
    const sql = `SELECT SUM(n) FROM (
      SELECT TUMBLE_ROWTIME(at, INTERVAL '1' HOUR) AS t, COUNT(*) AS n FROM events GROUP BY TUMBLE(at, INTERVAL '1' HOUR))
      GROUP BY TUMBLE(t, INTERVAL '1' DAY)`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan events (ms) WATERMARK TO_TIMESTAMP_LTZ(ms, 3)  [insert-only]
      Project TO_TIMESTAMP_LTZ(ms, 3) AS at  [insert-only]
      WindowAggregate COUNT(*) AS $count IN TUMBLE(size 3600000 ms) OF at  [insert-only]
      Project CAST(window_end - INTERVAL '+0 00:00:00.001' AS TIMESTAMP_LTZ(3)) AS t  [insert-only]
      WindowAggregate SUM($count) AS $sum IN TUMBLE(size 86400000 ms) OF t  [insert-only]
      "
    `);
  });

  test("run in processing time", async () => {
    const sql = `SELECT COUNT(*) FROM bids GROUP BY TUMBLE(pt, INTERVAL '1' SECOND)`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Project PROCTIME() AS pt  [insert-only]
      WindowAggregate COUNT(*) AS $count IN TUMBLE(size 1000 ms) OF PROCTIME()  [insert-only]
      "
    `);
  });

  test("update unless they group by both bounds", async () => {
    const sql = `SELECT COUNT(*) FROM ${TUMBLE} GROUP BY window_start`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      TimeWindow ts TUMBLE(size 60000 ms) AS window_start, window_end  [insert-only]
      GroupAggregate COUNT(*) AS $count BY window_start  [retract]
      "
    `);
  });
});

describe("ranks", () => {
  test("leave out a rank that nothing reads", async () => {
    const sql = `SELECT id FROM (
      SELECT *, RANK() OVER (PARTITION BY auction ORDER BY price DESC) AS r FROM bids) WHERE r BETWEEN 2 AND 4 AND id > 0`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, auction, price, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Rank RANK 2..4 BY auction ORDER BY price DESC  [retract]
      Filter id > 0  [retract]
      "
    `);
  });

  test("keep the first row by processing time without updates", async () => {
    const sql = `SELECT id, r FROM (
      SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY pt) AS r FROM bids) WHERE r = 1`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Project PROCTIME() AS pt  [insert-only]
      Deduplicate first BY id ORDER BY PROCTIME()  [insert-only]
      Project 1 AS $row_number  [insert-only]
      "
    `);
  });

  test("hide from an upsert sink that they change a row by deleting it", async () => {
    const sql = `INSERT INTO totals SELECT bidder, id FROM bids
      QUALIFY ROW_NUMBER() OVER (PARTITION BY bidder ORDER BY price) = 1`;
    expect(await operators(sql)).toContain("MaterialiseUpserts BY k");
  });

  test("rank the rows of a window once", async () => {
    const sql = `SELECT id, r FROM (
      SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY price) AS r FROM ${TUMBLE}) WHERE 3 > r`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, price, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      TimeWindow ts TUMBLE(size 60000 ms) AS window_start, window_end  [insert-only]
      WindowRank ROW_NUMBER 1..2 AS $row_number BY window_start ORDER BY price UNTIL window_end  [insert-only]
      "
    `);
  });

  test("serve ORDER BY with LIMIT and OFFSET", async () => {
    const sql = `SELECT id FROM bids ORDER BY price DESC LIMIT 3 OFFSET 2`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, price, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Rank ROW_NUMBER 3..5 ORDER BY price DESC  [retract]
      "
    `);
  });

  test("serve a LIMIT of updates", async () => {
    const sql = `SELECT id FROM products LIMIT 3`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan products (id, $kind)  [retract]
      Rank ROW_NUMBER 1..3  [retract]
      "
    `);
  });

  test("are not needed for a LIMIT of inserts", async () => {
    const sql = `SELECT * FROM (SELECT id FROM bids LIMIT 3) UNION ALL (SELECT id FROM auctions)`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Limit 3  [insert-only]
      Project id AS id#3  [insert-only]
      Scan auctions (id#2, opened) WATERMARK opened  [insert-only]
      Project id#2 AS id#3  [insert-only]
      "
    `);
  });
});

describe("joins", () => {
  test("are bounded by strict and shifted comparisons of times", async () => {
    const sql = `SELECT b.id FROM bids b LEFT JOIN auctions a
      ON b.auction = a.id AND a.opened + INTERVAL '1' MINUTE > b.ts AND b.ts - INTERVAL '1' SECOND > a.opened`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, auction, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Scan auctions (id#2, opened) WATERMARK opened  [insert-only]
      IntervalJoin left ON auction = id#2 WITH ts - opened IN 1001..59999 ms  [insert-only]
      "
    `);
  });

  test("are regular with one bound", async () => {
    const sql = `SELECT b.id FROM bids b JOIN auctions a ON b.auction = a.id AND b.ts > a.opened`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, auction, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Scan auctions (id#2, opened) WATERMARK opened  [insert-only]
      RegularJoin inner ON auction = id#2 WHERE ts > opened  [insert-only]
      "
    `);
  });

  test("test a version only after they have found it", async () => {
    const sql = `SELECT b.id FROM bids b JOIN rates FOR SYSTEM_TIME AS OF b.ts r
      ON b.bidder = r.bidder AND b.price = r.rate WHERE r.rate > 1 AND b.id > 2`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (id, bidder, price, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      Filter id > 2  [insert-only]
      Scan rates (bidder#2, rate, since) WATERMARK since  [insert-only]
      TemporalJoin inner ON bidder = bidder#2 WHERE price = rate AS OF ts  [insert-only]
      Filter rate > 1  [insert-only]
      "
    `);
  });

  test("look up a bounded table, and keep the time attribute", async () => {
    const sql = `SELECT city, COUNT(*) FROM bids
      LEFT JOIN people FOR SYSTEM_TIME AS OF bids.pt ON bidder = name GROUP BY city, TUMBLE(ts, INTERVAL '1' HOUR)`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan people, 1 split (name, city)
      Scan bids (bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      LookupJoin probe-outer ON bidder = name (builds from edge 0)  [insert-only]
      WindowAggregate COUNT(*) AS $count BY city IN TUMBLE(size 3600000 ms) OF ts  [insert-only]
      "
    `);
  });

  test("give a subquery's count a row before it has input", async () => {
    const sql = `SELECT id / (SELECT COUNT(*) FROM people) FROM auctions`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan people ()  [insert-only]
      Project TRUE AS argument  [insert-only]
      Project argument AS argument#3  [insert-only]
      Values, 1 row (argument#2)  [insert-only]
      Project argument#2 AS argument#3  [insert-only]
      Scan auctions (id, opened) WATERMARK opened  [insert-only]
      GroupAggregate COUNT(*) FILTER (argument#3) AS $count  [retract]
      RegularJoin inner  [retract]
      Project id / NULLIF($count, 0) AS EXPR$0  [retract]
      "
    `);
  });
});

describe("changelogs", () => {
  test("DISTINCT of inserts only inserts", async () => {
    const sql = `SELECT DISTINCT bidder FROM bids`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      GroupAggregate BY bidder  [insert-only]
      "
    `);
  });

  test("a union gives row kinds to the side that has none", async () => {
    const sql = `SELECT id FROM auctions UNION ALL SELECT id FROM products`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan auctions (id, opened) WATERMARK opened  [insert-only]
      Project id AS id#3  [insert-only]
      Project 0 AS $kind  [retract]
      Scan products (id#2, $kind#2)  [retract]
      Project id#2 AS id#3  [retract]
      Project $kind#2 AS $kind  [retract]
      "
    `);
  });

  test("an upsert source is normalised before it is filtered", async () => {
    const sql = `SELECT id FROM users WHERE age > 18`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan users (id, city, age, $kind)  [upsert]
      NormaliseUpserts BY id  [retract]
      Filter age > 18  [retract]
      "
    `);
  });

  test("a sink with the query's key only loses UPDATE_BEFORE", async () => {
    const sql = `INSERT INTO totals SELECT bidder, COUNT(*) FROM bids GROUP BY bidder`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      GroupAggregate COUNT(*) AS $count BY bidder  [retract]
      Project $NOT_NULL(bidder, 'k') AS k  [retract]
      Filter NOT $kind = 1  [upsert]
      "
    `);
  });

  test("after a filter, UPDATE_BEFORE deletes", async () => {
    const sql = `INSERT INTO totals SELECT bidder, COUNT(*) FROM bids GROUP BY bidder HAVING COUNT(*) < 3`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      GroupAggregate COUNT(*) AS $count BY bidder  [retract]
      Filter $count < 3  [retract]
      Project $NOT_NULL(bidder, 'k') AS k  [retract]
      Project CASE WHEN $kind#2 = 1 THEN 3 ELSE $kind#2 END AS $kind  [upsert]
      "
    `);
  });

  test("a sink with another key materialises", async () => {
    const sql = `INSERT INTO totals SELECT bidder, COUNT(*) FROM bids GROUP BY bidder, auction`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (auction, bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      GroupAggregate COUNT(*) AS $count BY bidder, auction  [retract]
      Project $NOT_NULL(bidder, 'k') AS k  [retract]
      MaterialiseUpserts BY k  [upsert]
      "
    `);
  });

  test("a key is lost in a shuffle by other columns", async () => {
    const sql = `INSERT INTO totals SELECT bidder, n
      FROM (SELECT bidder, COUNT(*) AS n FROM bids GROUP BY bidder) WHERE n IN (SELECT ms FROM events)`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      GroupAggregate COUNT(*) AS $count BY bidder  [retract]
      Scan events (ms) WATERMARK TO_TIMESTAMP_LTZ(ms, 3)  [insert-only]
      RegularJoin semi ON $count = ms  [retract]
      Project $NOT_NULL(bidder, 'k') AS k  [retract]
      MaterialiseUpserts BY k  [upsert]
      "
    `);
  });

  test("a column from the clock is stored, so that its retraction matches", async () => {
    const sql = `SELECT bidder, COUNT(*), CURRENT_TIMESTAMP FROM bids GROUP BY bidder`;
    expect(await operators(sql)).toMatchInlineSnapshot(`
      "
      Scan bids (bidder, ts) WATERMARK ts - INTERVAL '+0 00:00:05.000'  [insert-only]
      GroupAggregate COUNT(*) AS $count BY bidder  [retract]
      Project CURRENT_ROW_TIMESTAMP() AS CURRENT_TIMESTAMP  [retract]
      Filter NOT $kind = 1  [upsert]
      NormaliseUpserts BY bidder  [retract]
      "
    `);
  });
});
