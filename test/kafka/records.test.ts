import { gzipSync } from "node:zlib";
import fc from "fast-check";
import snappy from "snappyjs";
import { describe, expect, test } from "vitest";
import { messagesOf } from "../../src/connectors/formats/raw/raw-format.js";
import { loadZstd } from "../../src/connectors/formats/zstd.js";
import { AT, ATTRIBUTE } from "../../src/connectors/kafka/records/batch-layout.js";
import { crc32c, murmur2, plainCrc32c } from "../../src/connectors/kafka/records/checksums.js";
import { CODECS, decompress, compressorOf } from "../../src/connectors/kafka/records/codecs.js";
import { headersOf, holdsZstd, readRecords, selectBatches } from "../../src/connectors/kafka/records/read-batches.js";
import { BatchWriter } from "../../src/connectors/kafka/records/write-batch.js";
import { columnOf } from "../../src/data/builders.js";
import { BYTES } from "../../src/data/types.js";

await loadZstd();

const PLAIN = compressorOf("none");

function resealed(batch, change) {
  change(batch);
  batch.writeInt32BE(crc32c(batch, AT.attributes, batch.length), AT.crc);
  return batch;
}

/** A batch as a broker would hold it. A string is a message's value. */
function batchAt(offset, given, { producer = undefined, flags = 0, compressor = PLAIN } = {}) {
  const records = given.map((record) => (typeof record === "string" ? { value: record } : record));
  const part = (name) =>
    messagesOf(
      columnOf(
        BYTES,
        records.map((record) => record[name] ?? null),
      ),
      records.length,
    );
  const timestamps = Float64Array.from(records, ({ timestamp = 1 }) => timestamp);
  const outgoing = {
    keys: part("key"),
    values: part("value"),
    timestamps,
    headers: records.map(({ headers = [] }) => headers),
  };
  const writer = new BatchWriter();
  records.forEach((_, row) => writer.append(outgoing, row, Infinity));
  const stamp =
    producer === undefined ? null : { producerId: `${producer}`, epoch: 0, sequence: 0, transactional: true };
  return resealed(writer.finish(compressor, stamp), (batch) => {
    batch.writeBigInt64BE(BigInt(offset), AT.baseOffset);
    batch[AT.attributes + 1] |= flags;
  });
}

const marker = (offset, producer, type) =>
  batchAt(offset, [{ key: Uint8Array.of(0, 0, 0, type === "abort" ? 0 : 1), value: "" }], {
    producer,
    flags: ATTRIBUTE.control,
  });

function read(batches, { start = 0, end = Infinity, aborted = [] } = {}) {
  const list = aborted.map(([producer, firstOffset]) => ({ producerId: BigInt(producer), firstOffset }));
  const groups = [...readRecords(selectBatches(Buffer.concat(batches), { start, end }, list))];
  const bytesOf = ({ bytes, starts, ends }, row) => (starts[row] < 0 ? null : bytes.slice(starts[row], ends[row]));
  const records = groups.flatMap((group) =>
    Array.from(group.offsets, (offset, row) => ({
      offset,
      key: bytesOf(group.keys, row),
      value: bytesOf(group.values, row),
      timestamp: group.timestamps[row],
      headers: headersOf(group, row),
    })),
  );
  return {
    records,
    groups,
    values: records.map(({ value }) => value && Buffer.from(value).toString()),
    next: groups.at(-1).next,
  };
}

describe("the faults of kafkajs are not ours", () => {
  test("a key of four zero bytes is not an abort marker", () => {
    const zero = batchAt(0, [{ key: new Uint8Array(4), value: "aborted" }, "aborted"], { producer: 7 });
    const batches = [
      zero,
      batchAt(2, ["aborted"], { producer: 7 }),
      marker(3, 7, "abort"),
      batchAt(4, ["kept"], { producer: 7 }),
    ];
    expect(read(batches, { aborted: [[7, 0]] }).values).toEqual(["kept"]);
  });

  test("a fetch may begin inside two aborted transactions", () => {
    const batches = [
      batchAt(10, ["b"], { producer: 2 }),
      batchAt(11, ["a"], { producer: 1 }),
      batchAt(12, ["kept"], { producer: 3 }),
    ];
    const aborted = [
      [3, 20],
      [2, 5],
      [1, 3],
    ];
    expect(read(batches, { start: 10, aborted }).values).toEqual(["kept"]);
  });

  test("a batch emptied by compaction keeps its range of offsets", () => {
    const emptied = resealed(batchAt(5, []), (batch) => batch.writeInt32BE(9, AT.lastOffsetDelta));
    expect(read([emptied], { start: 5 })).toMatchObject({ values: [], next: 15 });
  });

  test("a batch may hold 200,000 records", () => {
    const { values, next } = read([
      batchAt(
        0,
        Array.from({ length: 200_000 }, (_, at) => `${at}`),
      ),
    ]);
    expect([values.length, values.at(-1), next]).toEqual([200_000, "199999", 200_000]);
  });

  test("a header's value may be null", () => {
    expect(read([batchAt(0, [{ headers: [["h", null]] }])]).records[0].headers).toEqual([["h", null]]);
  });

  test("timestamp 0 stays 0", () => {
    expect(read([batchAt(0, [{ timestamp: 0 }])]).records[0].timestamp).toBe(0);
  });

  test("1000 is a later timestamp than 999", () => {
    expect(
      batchAt(0, [{ timestamp: 999 }, { timestamp: 1000 }, { timestamp: 5 }]).readBigInt64BE(AT.maxTimestamp),
    ).toBe(1000n);
  });
});

describe("reading batches", () => {
  test("keeps to the wanted offsets, and ignores a batch that is cut short", () => {
    const batches = [batchAt(0, ["a", "b", "c"]), batchAt(3, ["d", "e"]), batchAt(5, ["f"]).subarray(0, 30)];
    expect(read(batches, { start: 1 })).toMatchObject({ values: ["b", "c", "d", "e"], next: 5 });
    expect(read(batches, { start: 2, end: 4 })).toMatchObject({ values: ["c", "d"], next: 4 });
  });

  test("each group says where reading goes on after it", () => {
    const { groups } = read([0, 5000, 10_010].map((offset) => batchAt(offset, Array(5000).fill("x"))));
    expect(groups.map(({ offsets, next }) => [offsets.length, next])).toEqual([
      [10_000, 10_010],
      [5000, 15_010],
    ]);
  });

  test("LogAppendTime is the batch's latest timestamp", () => {
    const { records } = read([batchAt(0, [{ timestamp: 3 }, { timestamp: 8 }], { flags: ATTRIBUTE.logAppendTime })]);
    expect(records.map(({ timestamp }) => timestamp)).toEqual([8, 8]);
  });

  test("a damaged batch is refused", () => {
    const counting = (count) =>
      resealed(batchAt(9, ["one", "and another"]), (batch) => batch.writeInt32BE(count, AT.count));
    expect(() => read([batchAt(9, ["abc"]).fill(1, 66, 67 + 1)])).toThrow("its checksum is wrong");
    expect(() => read([counting(2 ** 30)])).toThrow("fewer records than it claims");
    expect(() => read([counting(3)])).toThrow("malformed");
    expect(() => read([counting(1)])).toThrow("more records than it claims");
    expect(() => read([batchAt(9, ["abc"], { flags: 1 })])).toThrow("its gzip data cannot be unpacked");
  });

  test.each(CODECS)("gives back what was written with %s", async (codec) => {
    const compressor = compressorOf(codec);
    const repeated = fc
      .tuple(fc.string({ maxLength: 9 }), fc.nat(20_000))
      .map(([text, times]) => new TextEncoder().encode(text.repeat(times)));
    const bytes = fc.option(fc.oneof(fc.uint8Array({ maxLength: 300, size: "max" }), repeated));
    const headers = fc.array(fc.tuple(fc.string({ unit: "grapheme" }), fc.option(fc.uint8Array())), { maxLength: 3 });
    const record = fc.record({
      key: bytes,
      value: bytes,
      timestamp: fc.maxSafeNat().map((time) => time % 2 ** 47),
      headers,
    });
    const flat = ({ key, value, timestamp, headers }) => [
      key && Buffer.from(key).toString("hex"),
      value && Buffer.from(value).toString("hex"),
      timestamp,
      headers,
    ];
    const roundTrip = (records) => {
      expect(read([batchAt(0, records, { compressor })]).records.map(flat)).toEqual(records.map(flat));
    };
    fc.assert(fc.property(fc.array(record, { minLength: 1, maxLength: 5 }), roundTrip), { seed: 1, numRuns: 25 });
  });

  test.each(CODECS.slice(1))("%s shrinks data, and stops unpacking at a limit", async (codec) => {
    const packed = Buffer.from(compressorOf(codec).compress(new Uint8Array(1 << 20)));
    expect(packed.length).toBeLessThan(1 << 16);
    expect(decompress(codec, packed, 1 << 20).length).toBe(1 << 20);
    expect(() => decompress(codec, packed, 1 << 19)).toThrow("it unpacks to more than 524288 bytes");
  });

  test("a fetch needs Zstandard's library only if one of its batches does", () => {
    const [plain, packed] = [batchAt(0, ["a"]), batchAt(1, ["b"], { compressor: compressorOf("zstd") })];
    expect(holdsZstd(Buffer.concat([plain, packed, plain]))).toBe(true);
    expect(holdsZstd(Buffer.concat([plain, plain, packed.subarray(0, 15)]))).toBe(false);
  });

  test("the window that a zstd frame asks for is never allocated", () => {
    const frame = (window) => Buffer.from(`28b52ffd00${window}09000061`, "hex");
    for (const window of ["58", "a0"]) expect([...decompress("zstd", frame(window), 9)]).toEqual([0x61]);
  });

  test("snappy needs no framing, and gzip may come in several members", () => {
    expect(Buffer.from(decompress("snappy", Buffer.from(snappy.compress(Buffer.from("abc"))), 9)).toString()).toBe(
      "abc",
    );
    expect(decompress("gzip", Buffer.concat([gzipSync("a"), gzipSync("b")]), 9).toString()).toBe("ab");
  });
});

test("the checksums have their published values", () => {
  const of = (hash, text) => hash(Buffer.from(`-${text}`), 1, text.length + 1);
  expect(of(crc32c, "123456789") >>> 0).toBe(0xe3069283);
  expect(["21", "foobar", "abc"].map((text) => of(murmur2, text))).toEqual([-973932308, -790332482, 479470107]);
});

test("folding a long message keeps its checksum", () => {
  let state = 1;
  const bytes = Uint8Array.from({ length: 70_000 }, () => (state = Math.imul(state, 48_271) + 1) >>> 24);
  for (const end of [...Array.from({ length: 80 }, (_, more) => 1660 + more), 16_384, bytes.length]) {
    expect(crc32c(bytes, end % 5, end)).toBe(plainCrc32c(bytes, end % 5, end));
  }
});
