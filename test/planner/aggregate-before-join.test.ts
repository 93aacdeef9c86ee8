import { expect, test } from "vitest";
import { openSession, runSql } from "../support/sessions.js";
import { optimised } from "./plans.js";

test("the large side of a left join is aggregated first", async () => {
  const sql = `SELECT id, COUNT(units), MAX(units) FROM items LEFT JOIN sales ON item = id GROUP BY id`;
  expect(await optimised(sql)).toMatchInlineSnapshot(`
    "
    Aggregate $SUM(COALESCE($count, 0)) AS $count#2, MAX($max) AS $max#2 BY id
      Join left ON item = id
        Scan items (id)
        Aggregate COUNT(units) AS $count, MAX(units) AS $max BY item
          Scan sales (item, units)
    "
  `);
});

test.each([
  ["counts padded rows", "COUNT(*)", "item"],
  ["could make a value of a padded row", "SUM(COALESCE(units, 1))", "item"],
  ["reads both sides", "SUM(units * brand)", "item"],
  ["would leave as many rows", "COUNT(units)", "sale"],
])("but not if the aggregate %s", async (_why, aggregate, key) => {
  const plan = await optimised(`SELECT id, ${aggregate} FROM items LEFT JOIN sales ON ${key} = id GROUP BY id`);
  expect(plan.match(/Aggregate/g)).toHaveLength(1);
});

test("the answer is the same, with repeated, unmatched and NULL keys", async () => {
  const session = openSession({ settings: { "table.optimizer.join.broadcast-threshold": "-1" } });
  await runSql(
    session,
    `CREATE TABLE d AS SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS v (d);
     CREATE TABLE facts AS SELECT NULLIF(a.d, 0) AS k, NULLIF(b.d + c.d, 3) AS v FROM d a, d b, d c, d e, d f, d g;
     CREATE TABLE names AS SELECT * FROM (VALUES (1, 'a'), (1, 'a'), (2, 'a'), (2, 'b'), (77, 'c'), (NULL, 'd')) AS v (id, name)`,
  );
  const query = (extra: string) =>
    `SELECT name, COUNT(v), SUM(v), MIN(v), COUNT(v) FILTER (WHERE v > 4)${extra}
     FROM names LEFT JOIN facts ON k = id GROUP BY name`;
  const aggregatesIn = async (sql: string) =>
    (await runSql(session, `EXPLAIN ${sql}`)).rows[0][0].split("==")[4].match(/Aggregate/g)!.length;
  const [early, plain] = [query(""), query(", COUNT(*)")];
  expect([await aggregatesIn(early), await aggregatesIn(plain)]).toEqual([2, 1]);
  const expected = (await runSql(session, plain)).rows.map((row) => row.slice(0, -1));
  expect((await runSql(session, early)).rows.sort()).toEqual(expected.sort());
});
