import { beforeAll, expect, test } from "vitest";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { mockRegistry } from "../support/mock-registry.js";
import { BOUNDED, rowsOf, withClause } from "./harness.js";

const STREAMING = { "execution.runtime-mode": "streaming", "parallelism.default": "3" };
const COLUMNS = "id BIGINT, name STRING, price DECIMAL(20, 2), seen TIMESTAMP(3)";
const VALUES = `VALUES
  (9007199254740993, 'a, "é"', 123456789012345678.91, TIMESTAMP '2024-02-29 01:02:03.456'),
  (-1, 'b', CAST(NULL AS DECIMAL(20, 2)), CAST(NULL AS TIMESTAMP(3)))`;
const ROWS = ["-1 | b | NULL | NULL", '9007199254740993 | a, "é" | 123456789012345678.91 | 2024-02-29 01:02:03.456'];

/** How many numbers leave each remainder, and then how many remainders have each count: updates that cross two shuffles. */
const COUNTS = `
  CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1',
    'fields.n.end' = '1000', 'rows-per-second' = '2000');
  INSERT INTO t SELECT size, COUNT(*) FROM (SELECT COUNT(*) AS size FROM numbers GROUP BY n % 7) GROUP BY size;`;

describeKafka("formats through a broker", () => {
  let kafka;
  beforeAll(async () => void (kafka = await sharedKafka()));

  async function table(columns, options) {
    const format = options["value.format"];
    const registry = format === "avro-confluent" && { "value.avro-confluent.url": (await mockRegistry()).url };
    const all = { ...BOUNDED, ...options, ...registry };
    return `CREATE TABLE t (${columns}) ${withClause(kafka, await kafka.createTopic(3), all)};`;
  }

  test.each(["json", "csv", "debezium-json", "avro", "avro-confluent"])(
    "%s gives back what was written",
    async (format) => {
      const definition = await table(COLUMNS, { "value.format": format });
      expect(await rowsOf(`${definition} INSERT INTO t ${VALUES}; SELECT * FROM t`, STREAMING)).toEqual(ROWS);
    },
  );

  test.each([
    { connector: "upsert-kafka", "key.format": "json", "value.format": "json" },
    { connector: "upsert-kafka", "key.format": "csv", "value.format": "avro-confluent" },
    { "key.format": "json", "key.fields": "size", "value.format": "debezium-json" },
  ])("updates end up right with %o", async (options) => {
    const definition = await table("size BIGINT, remainders BIGINT, PRIMARY KEY (size) NOT ENFORCED", options);
    expect(await rowsOf(`${definition} ${COUNTS} SELECT * FROM t`, STREAMING)).toEqual(["142 | 1", "143 | 6"]);
  });
});
