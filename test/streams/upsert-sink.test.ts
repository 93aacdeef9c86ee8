import { expect, test } from "vitest";
import { Dice, times } from "../differential/generate/dice.js";
import { tableOnFiles } from "../differential/generate/files.js";
import { INT, STRING } from "../differential/generate/types.js";
import { writeFiles } from "../differential/weir.js";
import { describeKafka, sharedKafka } from "../support/kafka.js";
import { openSession, runSql, temporaryDirectory } from "../support/sessions.js";

const SEED = Number(process.env.WEIR_SEED ?? 20240229);

const KEYS = ["0", "1", "2", "3", "4"];
const TEXTS = ["x", "y", "é"];
const columns = [
  { name: "id", type: INT, samples: [], repeats: 1 },
  { name: "k", type: INT, samples: KEYS, repeats: Infinity },
  { name: "s", type: STRING, samples: TEXTS, repeats: Infinity },
];

describeKafka("an upsert sink", () => {
  test("stays right when updates cross a shuffle", async () => {
    const kafka = await sharedKafka();
    const topic = await kafka.createTopic(3);
    const [dice, directory] = [new Dice(SEED), temporaryDirectory()];
    const [a, b] = [600, 4].map((size) => times(size, (id) => [String(id), dice.pick(KEYS), dice.pick(TEXTS)]));
    const tables = Object.entries({ a, b }).map(([name, rows]) => ({
      name,
      columns,
      size: rows.length,
      inserts: [rows],
    }));
    for (const table of tables) writeFiles(table, "debezium-json", SEED, directory);
    // A change of k sends the retraction to one task and the new row to another, which then race to the sink.
    await runSql(
      openSession({ directory, settings: { "parallelism.default": "4" } }),
      `${tables.map((table) => tableOnFiles(table, "debezium-json")).join(";")};
       CREATE TABLE latest (id INT PRIMARY KEY NOT ENFORCED, k INT, s STRING) WITH (
         'connector' = 'upsert-kafka', 'topic' = '${topic}', 'properties.bootstrap.servers' = '${kafka.brokers}',
         'key.format' = 'json', 'value.format' = 'json');
       INSERT INTO latest SELECT a.id, a.k, b.s FROM a LEFT JOIN b ON a.k = b.id`,
    );
    const latest = new Map((await kafka.readCommitted(topic)).map(({ key, value }) => [key, JSON.parse(value)]));
    const expected = a.map(([id, k]) => ({ id: Number(id), k: Number(k), s: b[Number(k)]?.[2] ?? null }));
    expect([...latest.values()].filter((row) => row !== null).sort((x, y) => x.id - y.id)).toEqual(expected);
  });
});
