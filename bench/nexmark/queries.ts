// The Nexmark queries as Flink's users know them. Flink 2.1 cannot plan q6, which has OVER on an updating table.
import type { EventTable } from "./events.js";

export interface NexmarkQuery {
  readonly name: string;
  readonly title: string;
  readonly reads: readonly EventTable[];
  readonly sql: string;
  /** Flink is faster with mini-batches. */
  readonly miniBatch?: true;
  /** The result goes to CSV files, in folders by these columns, instead of nowhere. */
  readonly partitionBy?: string;
  /** The result depends on the clock, so only each bidder's sum of this column can be compared. */
  readonly totalOf?: string;
}

/** `dateTime` is a keyword in Flink. */
function query(name: string, title: string, sql: string, more: Partial<NexmarkQuery> = {}): NexmarkQuery {
  const reads = (["person", "auction", "bid"] as const).filter((table) =>
    new RegExp(`(FROM|JOIN|TABLE) ${table}\\b`).test(sql),
  );
  return { name, title, reads, sql: sql.replace(/\bdateTime\b/g, "`dateTime`"), ...more };
}

const PRICE_BANDS = ["price < 10000", "price >= 10000 AND price < 1000000", "price >= 1000000"];

/** The count over all bids, and over those of each band of prices. */
function counts(argument: string, name: string): string {
  const banded = PRICE_BANDS.map((band, at) => `COUNT(${argument}) FILTER (WHERE ${band}) AS rank${at + 1}_${name}`);
  return [`COUNT(${argument}) AS total_${name}`, ...banded].join(", ");
}

const STATISTICS = [counts("*", "bids"), counts("DISTINCT bidder", "bidders"), counts("DISTINCT auction", "auctions")];
const DAY = "DATE_FORMAT(dateTime, 'yyyy-MM-dd')";

const BIDS_PER_HOP = `
  SELECT auction, COUNT(*) AS num, window_start AS starttime, window_end AS endtime
  FROM TABLE(HOP(TABLE bid, DESCRIPTOR(dateTime), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
  GROUP BY auction, window_start, window_end`;

const tumble = (table: string): string => `TABLE(TUMBLE(TABLE ${table}, DESCRIPTOR(dateTime), INTERVAL '10' SECOND))`;

export const QUERIES: readonly NexmarkQuery[] = [
  query("q0", "pass through", "SELECT auction, bidder, price, dateTime, extra FROM bid"),
  query("q1", "currency conversion", "SELECT auction, bidder, 0.908 * price AS price, dateTime, extra FROM bid"),
  query("q2", "selection", "SELECT auction, price FROM bid WHERE MOD(auction, 123) = 0"),
  query(
    "q3",
    "local item suggestion",
    `SELECT P.name, P.city, P.state, A.id FROM auction AS A JOIN person AS P ON A.seller = P.id
     WHERE A.category = 10 AND P.state IN ('OR', 'ID', 'CA')`,
  ),
  query(
    "q4",
    "average price for a category",
    `SELECT category, AVG(winning) AS average FROM (
       SELECT MAX(B.price) AS winning, A.category FROM auction AS A JOIN bid AS B ON A.id = B.auction
       WHERE B.dateTime BETWEEN A.dateTime AND A.expires GROUP BY A.id, A.category
     ) GROUP BY category`,
    { miniBatch: true },
  ),
  query(
    "q5",
    "hot items",
    `SELECT counted.auction, counted.num FROM (${BIDS_PER_HOP}) AS counted
     JOIN (SELECT MAX(num) AS most, starttime, endtime FROM (${BIDS_PER_HOP}) GROUP BY starttime, endtime) AS best
     ON counted.starttime = best.starttime AND counted.endtime = best.endtime AND counted.num >= best.most`,
  ),
  query(
    "q7",
    "highest bid",
    `SELECT B.auction, B.price, B.bidder, B.dateTime, B.extra FROM bid AS B
     JOIN (SELECT MAX(price) AS highest, window_end AS endtime FROM ${tumble("bid")} GROUP BY window_start, window_end) AS W
     ON B.price = W.highest WHERE B.dateTime BETWEEN W.endtime - INTERVAL '10' SECOND AND W.endtime`,
  ),
  query(
    "q8",
    "new users",
    `SELECT P.id, P.name, P.starttime FROM (
       SELECT id, name, window_start AS starttime, window_end AS endtime FROM ${tumble("person")}
       GROUP BY id, name, window_start, window_end
     ) AS P JOIN (
       SELECT seller, window_start AS starttime, window_end AS endtime FROM ${tumble("auction")}
       GROUP BY seller, window_start, window_end
     ) AS A ON P.id = A.seller AND P.starttime = A.starttime AND P.endtime = A.endtime`,
  ),
  query(
    "q9",
    "winning bids",
    `SELECT id, itemName, description, initialBid, reserve, dateTime, expires, seller, category, extra,
       auction, bidder, price, bid_time, bid_extra
     FROM (
       SELECT A.*, B.auction, B.bidder, B.price, B.dateTime AS bid_time, B.extra AS bid_extra,
         ROW_NUMBER() OVER (PARTITION BY A.id ORDER BY B.price DESC, B.dateTime ASC) AS place
       FROM auction AS A JOIN bid AS B ON A.id = B.auction WHERE B.dateTime BETWEEN A.dateTime AND A.expires
     ) WHERE place <= 1`,
  ),
  query(
    "q10",
    "log to files",
    `SELECT auction, bidder, price, dateTime, extra, ${DAY} AS dt, DATE_FORMAT(dateTime, 'HH:mm') AS hm FROM bid`,
    { partitionBy: "dt, hm" },
  ),
  query(
    "q11",
    "user sessions",
    `SELECT bidder, COUNT(*) AS bid_count, SESSION_START(dateTime, INTERVAL '10' SECOND) AS starttime,
       SESSION_END(dateTime, INTERVAL '10' SECOND) AS endtime
     FROM bid GROUP BY bidder, SESSION(dateTime, INTERVAL '10' SECOND)`,
  ),
  query(
    "q12",
    "processing time windows",
    `WITH timed AS (SELECT *, PROCTIME() AS arrived FROM bid)
     SELECT bidder, COUNT(*) AS bid_count, window_start AS starttime, window_end AS endtime
     FROM TABLE(TUMBLE(TABLE timed, DESCRIPTOR(arrived), INTERVAL '10' SECOND))
     GROUP BY bidder, window_start, window_end`,
    { totalOf: "bid_count" },
  ),
  query(
    "q13",
    "side input",
    `SELECT B.auction, B.bidder, B.price, B.dateTime, S.label FROM (SELECT *, PROCTIME() AS arrived FROM bid) AS B
     JOIN side_input FOR SYSTEM_TIME AS OF B.arrived AS S ON MOD(B.auction, 10000) = S.id`,
  ),
  query(
    "q14",
    "calculation",
    `SELECT auction, bidder, 0.908 * price AS price,
       CASE WHEN HOUR(dateTime) >= 8 AND HOUR(dateTime) <= 18 THEN 'dayTime'
         WHEN HOUR(dateTime) <= 6 OR HOUR(dateTime) >= 20 THEN 'nightTime' ELSE 'otherTime' END AS bidTimeType,
       dateTime, extra, CHAR_LENGTH(extra) - CHAR_LENGTH(REPLACE(extra, 'c', '')) AS c_counts
     FROM bid WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000`,
  ),
  query("q15", "bidding statistics", `SELECT ${DAY} AS dt, ${STATISTICS.join(", ")} FROM bid GROUP BY ${DAY}`, {
    miniBatch: true,
  }),
  query(
    "q16",
    "channel statistics",
    `SELECT channel, ${DAY} AS dt, MAX(DATE_FORMAT(dateTime, 'HH:mm')) AS hm, ${STATISTICS.join(", ")}
     FROM bid GROUP BY channel, ${DAY}`,
    { miniBatch: true },
  ),
  query(
    "q17",
    "auction statistics",
    `SELECT auction, ${DAY} AS dt, ${counts("*", "bids")},
       MIN(price) AS min_price, MAX(price) AS max_price, AVG(price) AS avg_price, SUM(price) AS sum_price
     FROM bid GROUP BY auction, ${DAY}`,
    { miniBatch: true },
  ),
  query(
    "q18",
    "last bid",
    `SELECT auction, bidder, price, channel, url, dateTime, extra
     FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY bidder, auction ORDER BY dateTime DESC) AS place FROM bid)
     WHERE place <= 1`,
  ),
  query(
    "q19",
    "top ten prices",
    `SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bid)
     WHERE place <= 10`,
  ),
  query(
    "q20",
    "bids with their auction",
    `SELECT auction, bidder, price, channel, url, B.dateTime AS bid_time, B.extra AS bid_extra,
       itemName, description, initialBid, reserve, A.dateTime AS auction_time, expires, seller, category,
       A.extra AS auction_extra
     FROM bid AS B JOIN auction AS A ON B.auction = A.id WHERE A.category = 10`,
  ),
  query(
    "q21",
    "channel id",
    `SELECT auction, bidder, price, channel,
       CASE WHEN LOWER(channel) = 'apple' THEN '0' WHEN LOWER(channel) = 'google' THEN '1'
         WHEN LOWER(channel) = 'facebook' THEN '2' WHEN LOWER(channel) = 'baidu' THEN '3'
         ELSE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) END AS channel_id
     FROM bid
     WHERE REGEXP_EXTRACT(url, '(&|^)channel_id=([^&]*)', 2) IS NOT NULL
       OR LOWER(channel) IN ('apple', 'google', 'facebook', 'baidu')`,
  ),
  query(
    "q22",
    "URL directories",
    `SELECT auction, bidder, price, channel,
       SPLIT_INDEX(url, '/', 3) AS dir1, SPLIT_INDEX(url, '/', 4) AS dir2, SPLIT_INDEX(url, '/', 5) AS dir3
     FROM bid`,
  ),
];
