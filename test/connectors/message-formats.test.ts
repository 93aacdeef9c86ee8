import { describe, expect, test } from "vitest";
import { arrayOf, BIGINT, decimal, INT, STRING, timestamp, timestampLtz } from "../../src/data/types.js";
import { inferMessages, messageCodec } from "./stream-support.js";
import { fieldsOf } from "./support.js";

const FIELDS = fieldsOf({ id: INT, name: STRING });
const texts = (messages: Buffer[]) => messages.map(String);

describe("json messages", () => {
  test("keep exact numbers both ways", async () => {
    const json = await messageCodec("json", fieldsOf({ n: BIGINT, d: decimal(38, 2), a: arrayOf(STRING) }));
    const row = [2n ** 63n - 1n, 10n ** 37n + 1n, ["é\n", null]];
    const written = await json.encode(row, [null, null, null]);
    expect(texts(written)).toEqual([
      '{"n":9223372036854775807,"d":100000000000000000000000000000000000.01,"a":["é\\n",null]}',
      '{"n":null,"d":null,"a":null}',
    ]);
    expect(await json.decode(...written)).toEqual({ rows: [row, [null, null, null]], origins: null });
  });

  test("may be indented, marked, empty, null or arrays", async () => {
    const json = await messageCodec("json", FIELDS);
    const indented = '\ufeff{\r\n "id": 1,\n "name": "a\\"\nb"\n}\n';
    expect(await json.decode(indented, null, "", '[{"id":2},{"id":3}]')).toEqual({
      rows: [
        [1, 'a"\nb'],
        [2, null],
        [3, null],
      ],
      origins: [0, 3, 3],
    });
  });

  test("of any number are one batch", async () => {
    const json = await messageCodec("json", FIELDS);
    const { rows } = await json.decode(JSON.stringify(Array.from({ length: 20_000 }, () => ({ id: 1 }))), '{"id":2}');
    expect([rows.length, rows.at(-1)]).toEqual([20_001, [2, null]]);
  });

  test("with ISO timestamps are inferred with the option that reads them", async () => {
    const sample = ['{"at":"2024-01-02T03:04:05Z","other":"2024-01-02 03:04:05","n":1}'];
    const { fields, options } = (await inferMessages("json", sample))!;
    expect(fields).toEqual(fieldsOf({ at: timestampLtz(3), other: STRING, n: BIGINT }));
    const json = await messageCodec("json", [...fields], options);
    expect((await json.decode(...sample)).rows).toEqual([[1704164645000, "2024-01-02 03:04:05", 1]]);
    expect(await inferMessages("json", ["{}", "hello"])).toBeNull();
  });
});

describe("csv messages", () => {
  test("have no line break at the end, and may hold one", async () => {
    const csv = await messageCodec("csv", FIELDS, { "csv.field-delimiter": ";", "csv.null-literal": "-" });
    const rows = [
      [1, 'a;"\nb'],
      [null, ""],
    ];
    const written = await csv.encode(...rows);
    expect(texts(written)).toEqual(['1;"a;""\nb"', "-;"]);
    expect(await csv.decode(...written, "2;x\r\n")).toEqual({ rows: [...rows, [2, "x"]], origins: null });
  });

  test("are inferred only if all have the same fields", async () => {
    expect(await inferMessages("csv", ["1\t2024-01-02 03:04:05", "2\t"])).toEqual({
      fields: fieldsOf({ column0: BIGINT, column1: timestamp(3) }),
      options: { "csv.field-delimiter": "\\t" },
    });
    expect(await inferMessages("csv", ["one, two", "three"])).toBeNull();
  });
});

describe("debezium-json messages", () => {
  const update = {
    before: { id: 1, name: "a" },
    after: { id: 1, name: "b" },
    source: { db: "shop", table: "orders", ts_ms: 1000 },
    op: "u",
    ts_ms: 2000,
  };

  test("give row kinds and metadata", async () => {
    const keys = ["schema", "ingestion-timestamp", "source.timestamp", "source.database", "source.schema"];
    const options = { "debezium-json.schema-include": "true" };
    const debezium = await messageCodec("debezium-json", FIELDS, options, [...keys, "source.properties"]);
    const messages = [
      { schema: { type: "struct" }, payload: update },
      { schema: null, payload: null },
    ];
    const source = [
      ["db", "shop"],
      ["table", "orders"],
      ["ts_ms", "1000"],
    ];
    const metadata = ['{"type":"struct"}', 2000, 1000, "shop", null, source];
    expect(await debezium.decode(null, ...messages.map((message) => JSON.stringify(message)))).toEqual({
      rows: [
        [1, "a", ...metadata, 1],
        [1, "b", ...metadata, 2],
      ],
      origins: [1, 1],
    });
  });

  test("are written as creations and deletions", async () => {
    const debezium = await messageCodec("debezium-json", FIELDS);
    expect(texts(await debezium.encode([1, "a", 1], [1, "b", 2]))).toEqual([
      '{"before":{"id":1,"name":"a"},"after":null,"op":"d"}',
      '{"before":null,"after":{"id":1,"name":"b"},"op":"c"}',
    ]);
  });

  test("in a wrapper ask for the option, which inference finds", async () => {
    const wrapped = JSON.stringify({ schema: {}, payload: update });
    const debezium = await messageCodec("debezium-json", FIELDS);
    await expect(debezium.decode(wrapped)).rejects.toThrow("Set 'debezium-json.schema-include' to 'true'");
    expect(await inferMessages("debezium-json", [wrapped])).toEqual({
      fields: fieldsOf({ id: BIGINT, name: STRING }),
      options: { "debezium-json.schema-include": "true" },
    });
    expect(await inferMessages("debezium-json", ['{"op":"add","n":1}'])).toBeNull();
  });
});

describe.each([
  ["json", '{"id":1,"name":"a"}', ['{"id":2,"name":"open', '{"id":2', "nonsense", '{"id":2}\n{"id":', "\0"]],
  ["csv", "1,a", ['2,"open', "2,b,c", '2,"b"c']],
  ["debezium-json", '{"op":"c","after":{"id":1,"name":"a"}}', ['{"op":"u","before":{"id":2}}', '{"op":"x"}', "{"]],
])("a malformed %s message", (name, good, bad) => {
  const row = name === "debezium-json" ? [1, "a", 0] : [1, "a"];

  test.each(bad)("%j is blamed, or skipped and counted", async (message) => {
    const strict = await messageCodec(name, FIELDS);
    await expect(strict.decode(good, null, message, good)).rejects.toMatchObject({ index: 2 });
    expect((await strict.decode(good)).rows).toEqual([row]);
    const lenient = await messageCodec(name, FIELDS, { [`${name}.ignore-parse-errors`]: "true" });
    expect(await lenient.decode(good, message, good)).toEqual({ rows: [row, row], origins: [0, 2] });
    expect(lenient.counts).toEqual({ "messages skipped": 1 });
  });

  test("with a bad value or bad UTF-8 is blamed", async () => {
    const strict = await messageCodec(name, FIELDS);
    for (const message of [good.replace("1", '"x"'), Buffer.from(good.replace(/\ba\b/, "\xff"), "latin1")]) {
      await expect(strict.decode(good, message, good)).rejects.toMatchObject({ index: 1 });
      expect((await strict.decode(good)).rows).toEqual([row]);
    }
  });
});
