import { expect, test } from "vitest";
import { plan } from "./plans.js";

const HOUR = "INTERVAL '1' HOUR";
const asOf = (right: string, time: string, on: string) =>
  `SELECT 1 FROM bids b JOIN ${right} FOR SYSTEM_TIME AS OF ${time} AS r ON ${on}`;

test.each([
  [
    `SELECT COUNT(*) FROM people GROUP BY TUMBLE(born, ${HOUR})`,
    /TUMBLE needs a time attribute, and 'born'.*WATERMARK/,
  ],
  [`SELECT COUNT(*) FROM bids GROUP BY TUMBLE(ts + ${HOUR}, ${HOUR})`, /a computed value is not one/],
  [`SELECT COUNT(*) FROM bids JOIN people ON bidder = name GROUP BY SESSION(ts, ${HOUR})`, /SESSION needs a time/],
  [
    `SELECT 1 FROM (SELECT ts FROM bids UNION ALL SELECT born FROM people) GROUP BY TUMBLE(ts, ${HOUR})`,
    /'ts' is not one/,
  ],
  ["SELECT id FROM bids ORDER BY price", /only be sorted by a time attribute.*LIMIT/],
  ["SELECT id FROM bids ORDER BY ts DESC", /only be sorted by a time attribute/],
  ["SELECT SUM(price) OVER (PARTITION BY id) FROM bids", /OVER needs an ORDER BY of one time attribute/],
  ["SELECT SUM(price) OVER (ORDER BY price) FROM bids", /the ORDER BY of OVER needs a time attribute/],
  ["SELECT RANK() OVER (ORDER BY price) FROM bids", /RANK needs.*Top-N.*WHERE rn <= 10/],
  ["SELECT LEAD(price) OVER (ORDER BY ts) FROM bids", /LEAD is not supported in a stream/],
  ["SELECT SUM(id) OVER (ORDER BY ts ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM bids", /must end at CURRENT ROW/],
  ["SELECT SUM(stock) OVER (ORDER BY PROCTIME()) FROM products", /OVER cannot take updates.*changelog of 'products'/],
  [
    "SELECT * FROM people MATCH_RECOGNIZE (ORDER BY born MEASURES A.city AS c PATTERN (A) DEFINE A AS TRUE)",
    /'born' is not one/,
  ],
  ["SELECT CURRENT_WATERMARK(pt) FROM bids", /CURRENT_WATERMARK needs an event-time attribute/],
  ["SELECT id FROM products WHERE RAND() < 0.5", /reads the clock or chance/],
  ["SELECT MAX(r) FROM (SELECT RAND() AS r FROM products)", /takes a row back, 'r' does not have the value/],
  [asOf("auctions", "b.ts", "b.auction = r.id"), /needs a primary key/],
  [asOf("rates", "b.ts", "b.price = r.rate"), /must equate all of it/],
  [asOf("people", "b.ts", "b.bidder = r.name"), /has no event time.*WATERMARK.*PROCTIME/],
  [asOf("events", "b.ts", "b.bidder = r.kind"), /must be of one type/],
  [asOf("rates", "TIMESTAMP '2024-01-01 00:00:00'", "TRUE"), /needs a time column of the join's left side/],
  ["SELECT 1 FROM bids FULL JOIN rates FOR SYSTEM_TIME AS OF ts ON TRUE", /needs an inner or LEFT JOIN/],
  ["SELECT 1 FROM rates FOR SYSTEM_TIME AS OF since", /belongs after the name of the table on the right/],
  [
    "INSERT INTO log SELECT bidder, COUNT(*) FROM bids GROUP BY bidder",
    /'log' only takes inserts.*because of GROUP BY bidder.*upsert-kafka.*TUMBLE/,
  ],
  ["INSERT INTO log SELECT city, id FROM bids LEFT JOIN people ON bidder = name", /because of an outer join/],
  ["INSERT INTO log SELECT city, id FROM users", /because of the changelog of 'users'/],
  ["INSERT INTO log /*+ OPTIONS('mode' = 'upsert') */ VALUES ('a', 1)", /needs a PRIMARY KEY/],
  ["INSERT INTO log /*+ OPTIONS('guarantee' = 'exactly-once') */ VALUES ('a', 1)", /execution.checkpointing.dir/],
  ["EXECUTE STATEMENT SET BEGIN END", /INSERT/],
  ["EXECUTE STATEMENT SET BEGIN INSERT INTO log VALUES ('a', 1); SELECT 1; END", /INSERT or END/],
  ["BEGIN STATEMENT SET; INSERT INTO log VALUES ('a', 1);", /INSERT or END/],
])("%s", async (sql, message) => {
  await expect(plan(sql)).rejects.toThrow(message);
});

test("an exactly-once sink is accepted with checkpoints", async () => {
  const sql = "INSERT INTO log /*+ OPTIONS('guarantee' = 'exactly-once') */ VALUES ('a', 1)";
  expect((await plan(sql, { "execution.checkpointing.dir": "here" })).graph.name).toBe("log");
});

test("the parallelism cannot pass the number of key groups", async () => {
  await expect(plan("SELECT 1", { "parallelism.default": "129" })).rejects.toThrow("pipeline.max-parallelism");
});

test("a retraction that cannot match its row is warned of", async () => {
  expect((await plan("SELECT id, RAND() AS r FROM products")).warnings).toEqual([expect.stringContaining("'r'")]);
});
