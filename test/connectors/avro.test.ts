import avsc from "avsc";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DataError, JobError, SqlError } from "../../src/common/errors.js";
import { deriveSchema } from "../../src/connectors/formats/avro/avro-types.js";
import { MessageError } from "../../src/connectors/formats/message-format.js";
import { exact } from "../../src/data/exact.js";
import * as sql from "../../src/data/types.js";
import { mockRegistry } from "../support/mock-registry.js";
import { inferMessages, messageCodec } from "./stream-support.js";
import { fieldsOf } from "./support.js";

/** avsc is the independent implementation. Its longs are doubles unless it is told otherwise. */
const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (value) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value) => typeof value === "bigint",
  compare: (a, b) => Number(a - b),
});
const oracle = (schema) =>
  avsc.Type.forSchema(schema, {
    typeHook: (part) => (part === "long" || part.type === "long" ? exactLong : undefined),
  });
const record = (fields: Record<string, unknown>, name = "r") => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const withSchema = (schema, fields) =>
  messageCodec("avro", fieldsOf(fields), { "avro.schema": JSON.stringify(schema) });

describe("avro", () => {
  test("derives Flink's schema", () => {
    const fields = [
      { name: "id", type: sql.SMALLINT, nullable: false },
      { name: "at", type: sql.rowOf(fieldsOf({ ts: sql.timestamp(3) })) },
    ];
    expect(deriveSchema(fields, true)).toBe(
      '{"type":"record","name":"record","namespace":"org.apache.flink.avro.generated","fields":[{"name":"id","type":"int"},' +
        '{"name":"at","type":["null",{"type":"record","name":"record_at","fields":[{"name":"ts","type":["null",' +
        '{"type":"long","logicalType":"timestamp-millis"}],"default":null}]}],"default":null}]}',
    );
    expect(deriveSchema(fields, false)).toContain('"local-timestamp-millis"');
  });

  test("writes and reads the bytes that Flink 2.1 writes", async () => {
    const points = sql.arrayOf(sql.rowOf(fieldsOf({ y: sql.FLOAT })));
    const fields = [
      { name: "id", type: sql.SMALLINT, nullable: false },
      ...fieldsOf({ d: sql.decimal(38, 2), dt: sql.DATE, tm: sql.time(3), ts: sql.timestamp(3), s: sql.STRING }),
      ...fieldsOf({ b: sql.BIGINT, m: sql.mapOf(sql.STRING, sql.INT), r: sql.rowOf(fieldsOf({ x: points })) }),
      ...fieldsOf({ ms: { kind: "MULTISET", element: sql.STRING } }),
    ];
    const scalars = [-3, -12345678901234567890123456789012n, 19000, 1001, -5, "x", -(2n ** 63n)];
    const row = [...scalars, [["k", 1]], [[[1.5], null]], [["k", 2]]];
    const bytes = Buffer.from(
      "05021cff642cf5c39ba6bc22e96f5fc5ec02f0a80202d20f020902027802ffffffffffffffffff01" +
        "0202026b02020002020402020000c03f00000202026b020400",
      "hex",
    );
    const avro = await messageCodec("avro", fields);
    expect([await avro.encode(row), (await avro.decode(bytes)).rows]).toEqual([[bytes], [row]]);
  });

  test("writes and reads every type as avsc does", async () => {
    const fields = fieldsOf({
      flag: sql.BOOLEAN,
      tiny: sql.TINYINT,
      real: sql.FLOAT,
      double: sql.DOUBLE,
      word: sql.STRING,
      raw: sql.BYTES,
      price: sql.decimal(5, 2),
      day: sql.DATE,
      clock: sql.time(3),
      at: sql.timestampLtz(6),
      lists: sql.mapOf(sql.STRING, sql.arrayOf(sql.INT)),
      point: sql.rowOf(fieldsOf({ x: sql.INT })),
    });
    const row = [true, -128, 0.5, -1e300, "é\ufffd", Uint8Array.of(0, 255), -129, -1, 1001, 5, [["a", [1, null]]], [7]];
    const nulls = row.map(() => null);
    const avro = await messageCodec("avro", fields);
    const written = await avro.encode(row, nulls);
    const type = oracle(JSON.parse(deriveSchema(fields, true)));
    const object = {
      ...{ flag: true, tiny: -128, real: 0.5, double: -1e300, word: "é\ufffd", raw: Buffer.of(0, 255) },
      ...{ price: Buffer.of(0xff, 0x7f), day: -1, clock: 1001, at: 5n, lists: { a: [1, null] }, point: { x: 7 } },
    };
    expect({ ...type.fromBuffer(written[0]) }).toEqual(object);
    const { rows, origins } = await avro.decode(written[0], null, written[1]);
    expect([
      rows.map((values) => values.map((v) => (v instanceof Uint8Array ? Uint8Array.from(v) : v))),
      origins,
    ]).toEqual([
      [row, nulls],
      [0, 2],
    ]);
  });

  test("keeps BIGINT and DECIMAL exact", async () => {
    const schema = record({ n: "long", d: { type: "bytes", logicalType: "decimal", precision: 38, scale: 4 } });
    const avro = await withSchema(schema, { n: sql.BIGINT, d: sql.decimal(38, 4) });
    const type = oracle(schema);
    const sized = (bits: number) =>
      fc.integer({ min: 0, max: bits }).chain((n) => fc.bigInt(-(2n ** BigInt(n)), 2n ** BigInt(n) - 1n));
    const property = fc.asyncProperty(sized(63), sized(126), async (n, d) => {
      const [message] = await avro.encode([exact(n), exact(d)]);
      const seen = type.fromBuffer(message);
      expect([seen.n, BigInt.asIntN(8 * seen.d.length, BigInt(`0x${seen.d.toString("hex")}`))]).toEqual([n, d]);
      expect((await avro.decode(type.toBuffer(seen))).rows).toEqual([[exact(n), exact(d)]]);
    });
    await fc.assert(property, {
      seed: 1,
      numRuns: 300,
      examples: [
        [-(2n ** 63n), 128n],
        [2n ** 63n - 1n, -128n],
      ],
    });
  });

  test("resolves a writer's schema by name, skipping and promoting", async () => {
    const schema = record({
      list: record({ next: ["null", "node"], tags: { type: "map", values: "double" } }, "node"),
      Suit: { type: "enum", name: "suit", symbols: ["CLUBS", "HEARTS"] },
      n: "int",
      price: { type: "fixed", name: "f", size: 2, logicalType: "decimal", precision: 4, scale: 1 },
      at: { type: "long", logicalType: "timestamp-micros" },
      plain: "long",
      clock: { type: "long", logicalType: "time-micros" },
    });
    const message = oracle(schema).toBuffer({
      ...{ list: { next: { next: null, tags: { a: 1 } }, tags: {} }, Suit: "HEARTS", n: 3 },
      ...{ price: Buffer.of(1, 0), at: 1999n, plain: 7n, clock: 2500n },
    });
    const avro = await withSchema(schema, {
      ...{ n: sql.DOUBLE, suit: sql.STRING, price: sql.decimal(10, 2), at: sql.timestamp(3) },
      ...{ plain: sql.timestamp(6), clock: sql.time(3), added: sql.INT },
    });
    expect((await avro.decode(message)).rows).toEqual([[3, "HEARTS", 2560, 1, 7000, 2, null]]);
    expect(avro.warnings).toEqual([expect.stringContaining("without the field `added`")]);
    await expect((await withSchema(schema, { price: sql.TINYINT })).decode(message)).rejects.toThrow(
      "25.6 does not fit TINYINT",
    );
    await expect((await withSchema(schema, { n: sql.BOOLEAN })).decode(message)).rejects.toThrow(
      "its int cannot be read as BOOLEAN",
    );
  });

  test("writes with a given schema, or says why it cannot", async () => {
    const schema = record({
      suit: { type: "enum", name: "s", symbols: ["A", "B"] },
      n: ["string", "int"],
      note: ["null", "string"],
    });
    schema.fields.push({ name: "extra", type: { type: "map", values: "boolean" }, default: { on: true } } as never);
    const avro = await withSchema(schema, { n: sql.BIGINT, suit: sql.STRING });
    const [message] = await avro.encode([5, "B"]);
    expect({ ...oracle(schema).fromBuffer(message) }).toEqual({ suit: "B", n: 5, note: null, extra: { on: true } });
    await expect(avro.encode([5, "C"])).rejects.toThrow("'C' is not in the enum of `suit`");
    await expect(avro.encode([null, "A"])).rejects.toThrow("`n` is NULL");
    await expect(avro.encode([2 ** 31, "A"])).rejects.toThrow("does not fit the int");
    await expect((await withSchema(schema, { n: sql.INT })).encode()).rejects.toThrow("gives `suit` no default");
    await expect((await withSchema(schema, { other: sql.INT })).encode()).rejects.toThrow("no field for `other`");
    await expect((await withSchema(record({ a: "b" }), {})).decode()).rejects.toThrow(SqlError);
  });

  test("blames any damaged message, and reads nothing beyond it", async () => {
    const avro = await messageCodec(
      "avro",
      fieldsOf({ s: sql.STRING, a: sql.arrayOf(sql.decimal(9, 0)), n: sql.BIGINT }),
    );
    const [good] = await avro.encode(["abc", [1, 300], 2n ** 60n]);
    const damaged = [...good.keys()].map((length) => good.subarray(0, length));
    for (const message of [...damaged, Buffer.concat([good, Buffer.of(0)])]) {
      await expect(avro.decode(good, message, good)).rejects.toMatchObject({ index: 1 });
    }
    const property = fc.asyncProperty(fc.nat(good.length - 1), fc.nat(255), async (at, byte) => {
      const outcome = await avro.decode(good, good.with(at, byte)).catch((error) => error);
      expect(outcome instanceof MessageError ? outcome.index + 1 : outcome.rows.length).toBe(2);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
    const nulls = await withSchema(record({ a: { type: "array", items: "null" } }), {});
    await expect(nulls.decode(Buffer.of(0xfe, 0xff, 0xff, 0xff, 0x7f, 0))).rejects.toThrow("claims more items");
  });
});

const framed = (id: number, body: Buffer) => Buffer.concat([Buffer.of(0, 0, 0, 0, id), body]);
const confluent = (options: Record<string, string>, fields = fieldsOf({ id: sql.INT })) =>
  messageCodec(
    "avro-confluent",
    fields,
    Object.fromEntries(Object.entries(options).map(([key, value]) => [`avro-confluent.${key}`, value])),
  );

describe("avro-confluent", () => {
  test("registers its schema once, and frames each record", async () => {
    const { url, requests, stored } = await mockRegistry();
    const codec = await confluent({ url: `${url}/` });
    const messages = [...(await codec.encode([1])), ...(await codec.encode([2]))];
    const type = oracle(JSON.parse((stored[0] as { schema: string }).schema));
    expect(messages).toEqual([1, 2].map((id) => framed(1, type.toBuffer({ id }))));
    await (await confluent({ url, subject: "a/b" })).encode([1]);
    expect(requests).toEqual(["POST /subjects/orders-value/versions", "POST /subjects/a%2Fb/versions"]);
  });

  test("reads each message with its own schema, which it looks up once", async () => {
    const { url, add, requests } = await mockRegistry();
    const [old, point] = [record({ id: "int" }), record({ x: "int" }, "geo.point")];
    add(old);
    add(point);
    add(record({ at: "geo.point", id: "long", note: "string" }), { references: [{ subject: "point", version: 2 }] });
    const schema = JSON.stringify({ ...old, fields: [{ name: "note", type: "string", default: "none" }] });
    const codec = await confluent({ url, schema }, fieldsOf({ id: sql.BIGINT, note: sql.STRING }));
    const newer = oracle(record({ at: point, id: "long", note: "string" })).toBuffer({
      at: { x: 1 },
      id: 2n,
      note: "hi",
    });
    const messages = [framed(1, oracle(old).toBuffer({ id: 1 })), framed(3, newer)];
    await codec.decode(...messages);
    expect(await codec.decode(null, ...messages)).toEqual({
      rows: [
        [1, "none"],
        [2, "hi"],
      ],
      origins: [1, 2],
    });
    expect(requests).toEqual(["GET /schemas/ids/1", "GET /schemas/ids/3", "GET /subjects/point/versions/2"]);
    expect((await inferMessages("avro-confluent", messages, { "avro-confluent.url": url }))!.fields).toEqual(
      fieldsOf({ at: sql.rowOf(fieldsOf({ x: sql.INT })), id: sql.BIGINT, note: sql.STRING }),
    );
    expect(await inferMessages("avro-confluent", messages)).toBeNull();
    add({}, { schemaType: "PROTOBUF" });
    for (const [bad, problem] of [
      ["{}", "zero byte"],
      [framed(9, newer), "no schema 9"],
      [framed(4, newer), "PROTOBUF"],
    ] as const) {
      await expect(codec.decode(messages[0], bad)).rejects.toMatchObject({
        index: 1,
        message: expect.stringContaining(problem),
      });
    }
  });

  test.each([
    ["a password", `Basic ${btoa("me:s3/cret")}`, (url, secret) => ({ url, "basic-auth.user-info": `me:${secret}` })],
    [
      "a URL's password",
      `Basic ${btoa("me:s3/cret")}`,
      (url, secret) => ({ url: url.replace("//", `//me:${encodeURIComponent(secret)}@`) }),
    ],
    ["a token", "Bearer s3/cret", (url, secret) => ({ url, "bearer-auth.token": secret })],
  ])("logs in with %s, and never shows it", async (_, authorization, optionsOf) => {
    const { url } = await mockRegistry(authorization);
    expect(await (await confluent(optionsOf(url, "s3/cret"))).encode([1])).toHaveLength(1);
    const error = await (await confluent(optionsOf(url, "wr0ng"))).encode([1]).catch((error) => error);
    expect(error).toBeInstanceOf(SqlError);
    expect(error.message).toContain(`${url} answered 401`);
    expect(error.stack).not.toMatch(new RegExp(`wr0ng|${btoa("me:wr0ng")}`));
  });

  test("moves on to the next address, and tells an outage from a refusal", async () => {
    const [first, second] = [await mockRegistry(), await mockRegistry()];
    const write = async () => (await confluent({ url: `${first.url}, ${second.url}` })).encode([1]);
    first.forced.status = 409;
    await expect(write()).rejects.toThrow(DataError);
    first.forced.status = 503;
    expect(await write()).toHaveLength(1);
    second.close();
    await expect(write()).rejects.toThrow(JobError);
    await expect(write()).rejects.toThrow(`answered 503: Not today. Cannot reach the schema registry at ${second.url}`);
    await expect((await confluent({ url: "me:wr0ng@nowhere" })).encode()).rejects.toThrow(
      /^Option '[\w.-]+' must hold URLs/,
    );
  });
});
