import { describe, expect, test } from "vitest";
import { optimised } from "./plans.js";

describe("expressions", () => {
  test("constants are folded, but not one that fails", async () => {
    const sql = `SELECT 1 + 2 * 3 AS n, CASE WHEN 1 > 2 THEN 0 WHEN code > 5 THEN 1 / 0 END AS c FROM shops`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Project 7 AS n, CASE WHEN code > 5 THEN 1 / 0 ELSE NULL END AS c
        Scan shops (code)
      "
    `);
  });

  test("NOT moves inwards, but not into a comparison of doubles", async () => {
    const sql = `SELECT id FROM items WHERE NOT (3 > brand OR price < 1e0)`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter brand >= 3 AND NOT price < 1.0
        Scan items (id, brand, price)
      "
    `);
  });

  test("a condition that cannot hold reads nothing", async () => {
    const sql = `SELECT code FROM shops JOIN cities ON city = zip WHERE code = NULL`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Values none AS (code)
      "
    `);
  });

  test("cheap and selective conditions come first, and those that can fail last", async () => {
    const sql = `SELECT id FROM items WHERE 10 / id > 1 AND label LIKE '%x%' AND id <> 0 AND brand = 7`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter brand = 7 AND label LIKE '%x%' AND id <> 0 AND 10 / id > 1
        Scan items (id, brand, label)
      "
    `);
  });
});

describe("filters", () => {
  test("an OR gives up its common part, and a filter for each table", async () => {
    const sql = `SELECT code FROM shops, cities
      WHERE (city = zip AND name = 'a' AND country = 'b') OR (city = zip AND name = 'c' AND country = 'd')`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join inner ON city = zip AND (name = 'a' AND country = 'b' OR name = 'c' AND country = 'd')
        Filter name = 'a' OR name = 'c'
          Scan shops (code, city, name)
        Filter country = 'b' OR country = 'd'
          Scan cities (zip, country)
      "
    `);
  });

  test("a bound follows equalities, also into the padded side of a left join", async () => {
    const sql = `SELECT name, country FROM shops LEFT JOIN cities ON city = zip WHERE city < 10`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join left ON city = zip
        Filter city < 10
          Scan shops (city, name)
        Filter zip < 10
          Scan cities (zip, country)
      "
    `);
  });

  test("a condition that rejects NULL makes an outer join inner", async () => {
    const sql = `SELECT name FROM shops FULL JOIN cities ON city = zip WHERE UPPER(country) = 'X' AND code IS NOT NULL`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join inner ON city = zip
        Filter NOT code IS NULL
          Scan shops (code, city, name)
        Filter UPPER(country) = 'X'
          Scan cities (zip, country)
      "
    `);
  });

  test("a condition that accepts NULL stays above an outer join", async () => {
    const sql = `SELECT name FROM shops LEFT JOIN cities ON city = zip WHERE COALESCE(country, 'x') = 'x'`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter COALESCE(country, 'x') = 'x'
        Join left ON city = zip
          Scan shops (city, name)
          Scan cities (zip, country)
      "
    `);
  });

  test("a condition on keys passes an aggregate and a union", async () => {
    const sql = `SELECT k FROM (SELECT code AS k FROM shops UNION ALL SELECT zip FROM cities) GROUP BY k HAVING k > 5 AND COUNT(*) > 1`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter $count > 1
        Aggregate COUNT(*) AS $count BY k
          Union all (k)
            Filter code > 5
              Scan shops (code)
            Filter zip > 5
              Scan cities (zip)
      "
    `);
  });

  test("what can fail or is volatile does not pass a join", async () => {
    const sql = `SELECT name FROM shops JOIN cities ON city = zip WHERE 10 / code > 1 AND RAND() < 0.5e0`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter RAND() < 0.5
        Join inner ON city = zip AND 10 / code > 1
          Scan shops (code, city, name)
          Scan cities (zip)
      "
    `);
  });
});

describe("subqueries", () => {
  test("EXISTS and IN become semi and anti joins", async () => {
    const sql = `SELECT name FROM shops
      WHERE city IN (SELECT zip FROM cities WHERE country = 'x') AND NOT EXISTS (SELECT * FROM items WHERE brand = code)`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join anti ON brand = code
        Shared 1 (code, name)
          Join semi ON city = zip
            Scan shops (code, city, name)
            Filter country = 'x'
              Scan cities (zip, country)
        Join semi ON brand = code#2
          Scan items (brand)
          Shared 1 (code#2, name#2)
      "
    `);
  });

  test("NOT IN stays a hash join, beside a check for NULLs", async () => {
    const sql = `SELECT name FROM shops WHERE city NOT IN (SELECT zip FROM cities)`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join anti ON is_null OR city IS NULL
        Join anti ON city = zip
          Scan shops (city, name)
          Scan cities (zip)
        Aggregate BY is_null
          Project zip#2 IS NULL AS is_null
            Scan cities (zip#2)
      "
    `);
  });

  test("ALL compares with the extreme", async () => {
    const sql = `SELECT name FROM shops WHERE city > ALL (SELECT zip FROM cities)`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join anti ON is_null OR city IS NULL
        Join anti ON city <= max
          Scan shops (city, name)
          Aggregate MAX(zip) AS max
            Scan cities (zip)
        Aggregate BY is_null
          Project zip#2 IS NULL AS is_null
            Scan cities (zip#2)
      "
    `);
  });

  test("a correlated COUNT is grouped, and is 0 without a group", async () => {
    const sql = `SELECT (SELECT COUNT(*) FROM shops WHERE city = zip) AS n FROM cities`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Project COALESCE($count, 0) AS $count#2
        Join left ON zip = city
          Scan cities (zip)
          Aggregate COUNT(*) AS $count BY city
            Scan shops (city)
      "
    `);
  });

  test("any other correlation joins the domain", async () => {
    const sql = `SELECT (SELECT name FROM shops WHERE city < zip ORDER BY code LIMIT 1) AS n FROM cities`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join single ON zip IS NOT DISTINCT FROM zip#2
        Scan cities (zip)
        Filter row_number <= 1
          Over ROW_NUMBER() AS row_number PARTITION BY zip#2 ORDER BY code
            TopN 1 PARTITION BY zip#2 ORDER BY code
              Join inner ON city < zip#2
                Aggregate BY zip#2
                  Scan cities (zip#2)
                Scan shops (code, city, name)
      "
    `);
  });
});

describe("aggregates and rankings", () => {
  test("SUM, AVG and COUNT share their parts", async () => {
    const sql = `SELECT SUM(units) AS s, AVG(units) AS a, COUNT(units) AS c FROM sales`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Project $FINISH_SUM(sum, NULL) AS $sum, $FINISH_AVG(sum, count, NULL) AS $avg, count AS $count
        Aggregate $SUM(units) AS sum, COUNT(units) AS count
          Scan sales (units)
      "
    `);
  });

  test("a lone DISTINCT argument is grouped first", async () => {
    const sql = `SELECT shop, COUNT(DISTINCT item) AS n FROM sales GROUP BY shop`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Aggregate COUNT(item#2) AS $count BY shop
        Aggregate BY shop, item#2
          Project shop, item AS item#2
            Scan sales (item, shop)
      "
    `);
  });

  test("ORDER BY with LIMIT is a Top-N, below the projection", async () => {
    const sql = `SELECT UPPER(name) AS u FROM (SELECT * FROM shops ORDER BY city DESC) LIMIT 5 OFFSET 2`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Project UPPER(name) AS u
        Limit 5 OFFSET 2
          TopN 7 ORDER BY city DESC
            Scan shops (city, name)
      "
    `);
  });

  test("a filter on RANK is a Top-N with ties", async () => {
    const sql = `SELECT name FROM (SELECT *, RANK() OVER (PARTITION BY city ORDER BY code) AS r FROM shops) WHERE r < 3`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter $rank < 3
        Over RANK() AS $rank PARTITION BY city ORDER BY code
          TopN 2 WITH TIES PARTITION BY city ORDER BY code
            Scan shops (code, city, name)
      "
    `);
  });

  test("a filter on a rank keeps all rows if another call needs them", async () => {
    const sql = `SELECT n FROM (SELECT RANK() OVER w AS r, LEAD(code) OVER w AS n FROM shops WINDOW w AS (ORDER BY code)) WHERE r = 1`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Filter $rank = 1
        Over RANK() AS $rank, LEAD(code) AS $lead ORDER BY code
          Scan shops (code)
      "
    `);
  });
});

describe("joins", () => {
  test("the selective tables are joined first, and no cross product is made", async () => {
    const sql = `SELECT SUM(units) AS s FROM sales, cities, items, shops
      WHERE item = id AND shop = code AND city = zip AND country = 'x'`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Project $FINISH_SUM(sum, NULL) AS $sum
        Aggregate $SUM(units) AS sum
          Join inner ON id = item
            Scan items (id)
            Join inner ON shop = code
              Scan sales (item, shop, units)
              Join inner ON zip = city
                Filter country = 'x'
                  Scan cities (zip, country)
                Scan shops (code, city)
      "
    `);
  });

  test("the written order is kept on request", async () => {
    const sql = `SELECT units FROM sales JOIN shops ON shop = code JOIN cities ON city = zip WHERE country = 'x'`;
    expect(await optimised(sql, { "table.optimizer.join-reorder-enabled": "false" })).toMatchInlineSnapshot(`
      "
      Join inner ON city = zip
        Join inner ON shop = code
          Scan sales (shop, units)
          Join semi ON city = zip#2
            Scan shops (code, city)
            Shared 1 (zip#2)
              Filter country = 'x'
                Scan cities (zip, country)
        Shared 1 (zip)
      "
    `);
  });

  test("a selective semi join moves to its table", async () => {
    const sql = `SELECT units FROM sales JOIN shops ON shop = code WHERE city IN (SELECT zip FROM cities WHERE country = 'x')`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join inner ON shop = code
        Scan sales (shop, units)
        Join semi ON city = zip
          Scan shops (code, city)
          Filter country = 'x'
            Scan cities (zip, country)
      "
    `);
  });

  test("an unused join that repeats no row is dropped", async () => {
    const sql = `SELECT name FROM shops LEFT JOIN (SELECT shop, COUNT(*) FROM sales GROUP BY shop) ON shop = code`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Scan shops (name)
      "
    `);
  });

  test("a large aggregate is reduced to the keys that will be joined", async () => {
    const sql = `SELECT id FROM items WHERE brand = 7 AND 10 < (SELECT MAX(units) FROM sales WHERE item = id)`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join inner ON id = item
        Shared 1 (id)
          Filter brand = 7
            Scan items (id, brand)
        Filter $max > 10
          Aggregate MAX(units) AS $max BY item
            Join semi ON item = id#2
              Scan sales (item, units)
              Shared 1 (id#2)
      "
    `);
  });

  test("a view that is read twice is computed once", async () => {
    const sql = `WITH v AS (SELECT brand, SUM(price) AS s FROM items GROUP BY brand)
      SELECT brand FROM v WHERE s = (SELECT MAX(s) FROM v)`;
    expect(await optimised(sql)).toMatchInlineSnapshot(`
      "
      Join inner ON $sum = $max
        Project brand, $FINISH_SUM(sum, NULL) AS $sum
          Shared 1 (brand, sum)
            Aggregate $SUM(price) AS sum BY brand
              Scan items (brand, price)
        Aggregate MAX($sum#2) AS $max
          Project $FINISH_SUM(sum#2, NULL) AS $sum#2
            Shared 1 (brand#2, sum#2)
      "
    `);
  });
});
