import { expect, test } from "vitest";
import { identities } from "./plans.js";

const insert = (select = "bidder, SUM(price) + COUNT(*)", rest = "WHERE price > 10", size = 1) =>
  `INSERT INTO log SELECT ${select} FROM bids ${rest} GROUP BY bidder, TUMBLE(ts, INTERVAL '${size}' HOUR)`;

test("state is named and described in the user's terms", async () => {
  expect(await identities(insert())).toMatchInlineSnapshot(`
    {
      "log/window-aggregate(bids)": {
        "aggregates": "COUNT(), SUM(bids.price INT)",
        "groups": "bids.bidder STRING",
        "input": "insert-only",
        "keys": "bids.bidder STRING",
        "window": "TUMBLE(size 3600000 ms) on bids.ts, assigned",
      },
      "sink(log)": {
        "connector": "test",
      },
      "source(bids)": {
        "connector": "test",
      },
    }
  `);
});

test.each([
  ["a filter's constant", insert(undefined, "WHERE price > 99"), {}],
  ["aliases", insert("bidder AS who, SUM(b.price) + COUNT(*) AS total", "AS b"), {}],
  ["the order of aggregates, and what is made of them", insert("UPPER(bidder), COUNT(*) * SUM(price)"), {}],
  ["the parallelism", insert(), { "parallelism.default": "1" }],
  [
    "another INSERT",
    `EXECUTE STATEMENT SET BEGIN INSERT INTO totals SELECT bidder, MAX(id) FROM bids GROUP BY bidder; ${insert()}; END`,
    {},
  ],
])("state survives a change of %s", async (_, sql, settings) => {
  expect(await identities(sql, settings)).toMatchObject(await identities(insert()));
});

test.each([
  ["aggregates", insert("bidder, SUM(id) + COUNT(*)")],
  ["window", insert(undefined, undefined, 2)],
])("a change of the %s shows in that aspect alone", async (aspect, sql) => {
  const uid = "log/window-aggregate(bids)";
  const [before, after] = [(await identities(insert()))[uid], (await identities(sql))[uid]];
  expect(Object.keys(before).filter((key) => before[key] !== after[key])).toEqual([aspect]);
});

test("state does not survive a change of a filter on the updates that it stores", async () => {
  const total = (least: number) =>
    identities(`SELECT SUM(n) FROM (SELECT COUNT(*) AS n FROM bids GROUP BY id) WHERE n > ${least}`);
  const [before, after] = [await total(1), await total(2)];
  expect(after["query/group-aggregate(bids)"]).toEqual(before["query/group-aggregate(bids)"]);
  expect(after["query/group-aggregate(bids)#2"]["filter on updates"]).toBe("COUNT() > 2");
  expect(before["query/group-aggregate(bids)#2"]["filter on updates"]).toBe("COUNT() > 1");
});

test("operators that differ only in their filters do not swap their state", async () => {
  const counts = ["", "WHERE price > 1"].map((where) => `SELECT id, COUNT(*) FROM bids ${where} GROUP BY id`);
  const swapped = counts.toReversed();
  expect(await identities(swapped.join(" UNION ALL "))).not.toEqual(await identities(counts.join(" UNION ALL ")));
});

test("a join's state does not depend on the order or the names of its columns", async () => {
  const join = (left: string) => `SELECT * FROM (SELECT ${left} FROM auctions) a JOIN people p ON a.s = p.name`;
  expect(await identities(join("id AS x, seller AS s"))).toEqual(await identities(join("seller AS s, id AS y")));
});

test("operators of one kind over the same tables are numbered", async () => {
  const uids = Object.keys(await identities("SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM bids GROUP BY id)"));
  expect(uids).toEqual(["source(bids)", "query/group-aggregate(bids)", "query/group-aggregate(bids)#2"]);
});
