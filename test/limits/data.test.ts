/** Each limit on data in docs/limits.md, and the smallest inputs that once got past a decoder's checks. */
import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as arrow from "apache-arrow";
import { ByteWriter, parquetWriteBuffer } from "hyparquet-writer";
import { serializeTCompactProtocol } from "hyparquet-writer/src/thrift.js";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { describe, expect, test } from "vitest";
import { loadFormat } from "../../src/connectors/formats/formats.js";
import { withHeap } from "../../src/connectors/formats/kernels/heap.js";
import { decompressHadoopLz4 } from "../../src/connectors/formats/lz4.js";
import { checkThrift } from "../../src/connectors/formats/parquet/check-thrift.js";
import { loadCodec } from "../../src/connectors/formats/parquet/codecs.js";
import { asPlain } from "../../src/connectors/formats/parquet/other-encodings.js";
import { pagesOf } from "../../src/connectors/formats/parquet/pages.js";
import { decompressZstd, loadZstd } from "../../src/connectors/formats/zstd.js";
import { compressorOf } from "../../src/connectors/kafka/records/codecs.js";
import { readRecords, selectBatches } from "../../src/connectors/kafka/records/read-batches.js";
import { AT } from "../../src/connectors/kafka/records/batch-layout.js";
import { crc32c } from "../../src/connectors/kafka/records/checksums.js";
import * as sql from "../../src/data/types.js";
import { parseJson } from "../../src/functions/json/document.js";
import { messageCodec } from "../connectors/stream-support.js";
import { dataFile, fieldsOf, readFile } from "../connectors/support.js";
import { temporaryDirectory } from "../support/sessions.js";

await loadZstd();

const MB = 2 ** 20;
const A = fieldsOf({ a: sql.STRING });
const N = fieldsOf({ a: sql.INT });
const hex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");
const fileOf = (content: string | Uint8Array) => dataFile(join(temporaryDirectory(), "data"), content);
const infer = async (format: string, content: string | Uint8Array) =>
  (await loadFormat(format)).infer([fileOf(content)], {}, { warn: () => undefined });

/** The rest is a hole, which takes no time to write. */
function paddedTo(size: number, start: string | Uint8Array, end: Uint8Array = Buffer.alloc(0)) {
  const { path } = fileOf(start);
  truncateSync(path, size);
  appendFileSync(path, end);
  return dataFile(path);
}

describe("text", () => {
  const tooLong = "data, line 2, column 1: this record is longer than the limit of 16 MB";

  test("a record may take 16 MB", async () => {
    const text = "x".repeat(16 * MB - 10);
    expect((await readFile("csv", fileOf(`${text}\n`), A))[0][0] === text).toBe(true);
    expect((await readFile("json", fileOf(`{"a":"${text}"}\n`), A))[0][0] === text).toBe(true);
  });

  test("a quote that is never closed stops the reading of a huge file", async () => {
    await expect(readFile("csv", paddedTo(50_000 * MB, 'a\n"b\nc\n'), A)).rejects.toThrow(tooLong);
    await expect(readFile("json", paddedTo(50_000 * MB, '{}\n{"a":"'), A)).rejects.toThrow(tooLong);
  });

  test("gzip is unpacked no further than the longest record", async () => {
    const members = [gzipSync("a\n"), ...Array(10_000).fill(gzipSync("x".repeat(MB)))];
    await expect(readFile("csv", fileOf(Buffer.concat(members)), A)).rejects.toThrow(tooLong);
  });

  test("JSON may have 500 levels in a file or a message, and 1,000 in a function", async () => {
    const nested = (depth: number) => `{"a":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
    const messages = await messageCodec("json", A);
    const readers = [
      (text) => readFile("json", fileOf(text), A),
      (text) => readFile("json", fileOf(text), []),
      (text) => infer("json", text),
      messages.decode,
    ];
    for (const read of readers) {
      await read(nested(500));
      for (const depth of [502, 100_000]) await expect(read(nested(depth))).rejects.toThrow("limit of 500 levels");
    }
    expect([1000, 1002, 100_000].map((depth) => parseJson(nested(depth)) !== undefined)).toEqual([true, false, false]);
  });

  test("at most 100,000 columns are inferred", async () => {
    const keys = Array.from({ length: 100_001 }, (_, at) => `"${at}":null`);
    await expect(infer("csv", ",".repeat(100_000) + "a")).rejects.toThrow(
      "data has more columns than the limit of 100000",
    );
    await expect(infer("json", `{${keys.join()}}`)).rejects.toThrow("data has more columns than the limit of 100000");
  });
});

describe("Parquet", () => {
  const intact = Buffer.from(parquetWriteBuffer({ columnData: [{ name: "a", type: "INT32", data: [1, 2, 3] }] }));
  const tail = (length: number) => Buffer.concat([new Uint8Array(Uint32Array.of(length).buffer), Buffer.from("PAR1")]);
  const withFooter = (footer: Uint8Array) => Buffer.concat([intact, footer, tail(footer.length)]);
  const thrift = (struct: object) => {
    const writer = new ByteWriter();
    serializeTCompactProtocol(writer, struct);
    return new Uint8Array(writer.getBuffer());
  };
  const claiming = (rows: bigint, values: bigint) => {
    const view = new DataView(intact.buffer, intact.byteOffset, intact.length);
    const footer = deserializeTCompactProtocol({
      view,
      offset: intact.length - 8 - intact.readUint32LE(intact.length - 8),
    });
    footer.field_4[0].field_3 = rows;
    footer.field_4[0].field_1[0].field_3.field_5 = values;
    return fileOf(withFooter(thrift(footer)));
  };

  test("a footer may take 100 MB and have 10 million parts", async () => {
    await expect(readFile("parquet", paddedTo(200 * MB, "PAR1", tail(101 * MB)), N)).rejects.toThrow("limit of 100 MB");
    const structs = Buffer.concat([hex("19 fc 80ade204"), Buffer.alloc(10_000_001)]);
    expect(() => checkThrift(structs, 0)).toThrow("more parts than the limit of 10000000");
  });

  test("lists of lists that each claim 30 million items allocate nothing", async () => {
    const footer = hex(`19 ${"f9 8087a70e".repeat(50)}`);
    await expect(readFile("parquet", fileOf(withFooter(footer)), N)).rejects.toThrow("file: its metadata");
  });

  test("the rows of a group are borne out by its columns, and bounded", async () => {
    expect(await readFile("parquet", claiming(3n, 3n), N)).toEqual([[1], [2], [3]]);
    await expect(readFile("parquet", claiming(2n, 3n), [])).rejects.toThrow("2 rows has a column of 3 values");
    await expect(readFile("parquet", claiming(2n ** 50n, 2n ** 50n), [])).rejects.toThrow("a row group claims");
    await expect(
      readFile(
        "parquet",
        claiming(2n ** 29n, 2n ** 29n),
        A.map((field) => ({ ...field, name: "absent" })),
      ),
    ).rejects.toThrow(/data: a row group has 536870912 values in one column, and the limit is 268435456/);
  });

  test("a page may unpack to 1 GB, and a column of a row group to 2 GB", () => {
    const page = (size: number) =>
      thrift({ field_1: 2, field_2: size, field_3: 0, field_7: { field_1: 0, field_2: 0 } });
    const read = (...sizes: number[]) =>
      withHeap((heap) => [
        ...pagesOf(Buffer.concat(sizes.map(page)), { codec: (input) => input } as never, {} as never, heap),
      ]);
    expect(read(2 ** 30 - 1, 2 ** 30 - 1)).toHaveLength(2);
    expect(() => read(2 ** 30 + 1)).toThrow("the limit is 1 GB");
    expect(() => read(1e9, 1e9, 1e9)).toThrow("the limit is 2 GB");
  });

  test("values that each repeat the one before count towards the page's limit", () => {
    // 100,000 prefixes that grow by 1 from 0, and as many suffixes of 1 byte.
    const deltas = (first: string, step: string) => hex(`808008 01 a08d06 ${first} ${step} 00`);
    const page = Buffer.concat([deltas("00", "02"), deltas("02", "00"), Buffer.alloc(100_000)]);
    const element = { name: "a", type: "BYTE_ARRAY" } as const;
    expect(() => withHeap((heap) => asPlain(page, 100_000, "DELTA_BYTE_ARRAY", element, heap))).toThrow(
      "the limit is 1 GB",
    );
  });

  test.each([
    ["GZIP", "gzip", 0],
    ["ZSTD", "zstd", 0],
    ["LZ4_RAW", "lz4", 11],
  ] as const)("a page in %s has the size that its header says", async (name, packer, frameBytes) => {
    const packed = compressorOf(packer).compress(new Uint8Array(50_000));
    const page = frameBytes === 0 ? packed : packed.subarray(frameBytes, -4);
    const codec = await loadCodec(name);
    const unpack = (size: number) => withHeap((heap) => codec(page, size, heap).length);
    expect(unpack(50_000)).toBe(50_000);
    expect(() => unpack(100)).toThrow("it unpacks to more than 100 bytes");
    expect(() => unpack(2 ** 30)).toThrow("a page has 50000 bytes where 1073741824 are expected");
  });

  test("a block of Hadoop's LZ4 cannot point back at its own header", () => {
    expect(() => decompressHadoopLz4(hex("00000000 fffffff8 00"), 9)).toThrow("LZ4");
  });
});

describe("Arrow", () => {
  const stream = Buffer.from(arrow.tableToIPC(arrow.tableFromArrays({ a: new Int32Array(77) }), "stream"));
  const long = (value: number) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer);
  const replacing = (bytes: Buffer, from: Buffer, to: Buffer, most = Infinity) => {
    const copy = Buffer.from(bytes);
    for (let at; most-- > 0 && (at = copy.indexOf(from)) >= 0;) to.copy(copy, at);
    return fileOf(copy);
  };

  test("the rows of a batch are borne out by its columns, and bounded", async () => {
    await expect(readFile("arrow", replacing(stream, long(77), long(78), 1), N)).rejects.toThrow("differ in length");
    await expect(readFile("arrow", replacing(stream, long(77), long(2 ** 29)), N)).rejects.toThrow(
      "the limit is 268435456",
    );
  });

  test("a list of nodes cannot be longer than its message", async () => {
    const nodes = (count: string) => Buffer.concat([hex(count), long(77)]);
    await expect(readFile("arrow", replacing(stream, nodes("01000000"), nodes("ffffff7f")), N)).rejects.toThrow(
      "longer than the metadata",
    );
  });

  test("a type that Arrow does not have is called unknown", async () => {
    const at = stream.indexOf(2, 8);
    await expect(readFile("arrow", fileOf(stream.with(at, 255)), N)).rejects.toThrow("of an unknown type");
  });

  test("a second schema is not read as if it were the first", async () => {
    const floats = arrow.tableToIPC(arrow.tableFromArrays({ a: Float32Array.of(0.5) }), "stream");
    const joined = fileOf(Buffer.concat([stream.subarray(0, -8), floats]));
    await expect(readFile("arrow", joined, N)).rejects.toThrow("a message after its schema is not a batch");
  });

  test("a header may take 100 MB, and a batch may unpack to 2 GB", async () => {
    await expect(readFile("arrow", paddedTo(300 * MB, hex("ffffffff 00000010")), N)).rejects.toThrow(
      "the limit is 100 MB",
    );
    const feather = readFileSync(join(import.meta.dirname, "../connectors/fixtures/zstd.feather"));
    const claiming = (size: number) => {
      long(size).copy(feather, feather.indexOf(hex("28b52ffd")) - 8);
      return readFile("arrow", fileOf(feather), []);
    };
    await expect(claiming(2 ** 31)).rejects.toThrow(/data: a record batch takes \d+ bytes, and the limit is 2 GB/);
    await expect(claiming(10)).rejects.toThrow("it unpacks to more than 10 bytes");
  });

  test("types may have 100 levels", async () => {
    let type: arrow.DataType = new arrow.Int32();
    for (let depth = 0; depth < 250; depth++) type = new arrow.List(new arrow.Field("a", type));
    const table = new arrow.Table(new arrow.Schema([new arrow.Field("a", type)]));
    await expect(infer("arrow", arrow.tableToIPC(table))).rejects.toThrow("nested deeper than the limit of 100");
  });
});

describe("messages", () => {
  function batchOf(codec: number, body: Uint8Array) {
    const batch = Buffer.concat([Buffer.alloc(AT.records), body]);
    batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
    [batch[AT.magic], batch[AT.attributes + 1], batch[AT.count + 3]] = [2, codec, 1];
    batch.writeInt32BE(crc32c(batch, AT.attributes, batch.length), AT.crc);
    return () => [...readRecords(selectBatches(batch, { start: 0, end: Infinity }, []))];
  }

  test("a Kafka batch may unpack to 128 MB", () => {
    expect(batchOf(2, hex("81808040 00"))).toThrow(
      "its snappy data cannot be unpacked (it unpacks to more than 128 MB)",
    );
    const runs = hex(`28b52ffd a0 00000208 ${"020010 00".repeat(1024)} 030010 00`);
    expect(batchOf(4, runs)).toThrow("its zstd data cannot be unpacked (it unpacks to more than 128 MB)");
  });

  test("a Zstandard frame need not say its size, and cannot claim more than its blocks", () => {
    expect(() => decompressZstd(hex("28b52ffd 00 58 030010 00"), 1000)).toThrow("it unpacks to more than 1000 bytes");
    expect(() => decompressZstd(hex("28b52ffd a0 00000040 090000 61"), 2 ** 30)).toThrow("shorter than it claims");
  });

  test("a record's headers and offset lie within it and its batch", () => {
    expect(batchOf(0, hex("12 00 00 00 01 01 02 0261 01"))()[0].offsets).toHaveLength(1);
    expect(batchOf(0, hex("12 00 00 00 01 01 02 7e61 01"))).toThrow("malformed");
    expect(batchOf(0, hex("12 00 00 08 01 01 02 0261 01"))).toThrow("malformed");
  });

  test("Avro records of no bytes cannot multiply without end", async () => {
    const record = (name: string, ...types: unknown[]) => ({
      type: "record",
      name,
      fields: types.map((type, at) => ({ name: `f${at}`, type })),
    });
    let type = record("r0");
    for (let level = 1; level < 60; level++) type = record(`r${level}`, type, type.name);
    const avro = await messageCodec("avro", A, { "avro.schema": JSON.stringify(type) });
    await expect(avro.decode(new Uint8Array(0))).rejects.toThrow("it claims more items than it can hold");
  });

  test("an Avro value may have 500 levels", async () => {
    const chain = { type: "record", name: "link", fields: [{ name: "next", type: ["null", "link"] }] };
    const avro = await messageCodec("avro", A, { "avro.schema": JSON.stringify(chain) });
    await expect(avro.decode(Buffer.alloc(100_000, 2))).rejects.toThrow("the limit of 500 levels");
  });
});
