/** Holds the kernels that decode Parquet pages to plain code and to another Snappy, on good and on damaged input. */
import fc from "fast-check";
import { ByteWriter } from "hyparquet-writer";
import { deltaBinaryPack, deltaLengthByteArray } from "hyparquet-writer/src/delta.js";
import { compress, uncompress } from "snappyjs";
import { expect, test } from "vitest";
import { packBits } from "../../src/connectors/columns/bits.js";
import { fromIntegers } from "../../src/connectors/columns/integers.js";
import { type Heap, withHeap } from "../../src/connectors/formats/kernels/heap.js";
import { snappy } from "../../src/connectors/formats/snappy.js";
import { decodeHybrid } from "../../src/connectors/formats/parquet/hybrid.js";
import { asPlain } from "../../src/connectors/formats/parquet/other-encodings.js";
import { bigEndianIntegers, byteArrays, fixedBigEndians } from "../../src/connectors/formats/parquet/physical.js";
import { fixedByteArrays, integers } from "../../src/connectors/formats/parquet/physical.js";
import { spreadColumn } from "../../src/connectors/formats/parquet/spread.js";
import { decompressZstd, loadZstd } from "../../src/connectors/formats/zstd.js";
import { compressorOf } from "../../src/connectors/kafka/records/codecs.js";
import { columnOf } from "../../src/data/builders.js";
import { readValue } from "../../src/data/read.js";
import { BIGINT, BYTES, STRING } from "../../src/data/types.js";

const check = (property: Parameters<typeof fc.assert>[0]) => fc.assert(property, { seed: 7, numRuns: 1000 });

/** `undefined` for input that is refused. */
function attempt<T>(work: (heap: Heap) => T): T | undefined {
  try {
    return withHeap(work);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Sometimes changes a byte, or cuts the end off. */
const damaged = (inputs: fc.Arbitrary<Buffer>) =>
  fc.tuple(inputs, fc.nat(3), fc.nat(), fc.nat(255)).map(([bytes, harm, at, byte]) => {
    if (harm === 0) return bytes.subarray(0, at % (bytes.length + 1));
    return harm === 1 ? Buffer.from(bytes.map((old, index) => (index === at % bytes.length ? byte : old))) : bytes;
  });

/** Raises a `RangeError` at the end. */
function readerOf(bytes: Buffer) {
  let at = 0;
  const unsigned = (size: number) => (size === 0 ? 0 : bytes.readUintLE((at += size) - size, size));
  const varint = (left = 5): number => {
    const byte = unsigned(1);
    return (byte & 0x7f) + (byte >= 0x80 && left > 1 ? 128 * varint(left - 1) : 0);
  };
  return { unsigned, varint: () => varint() % 2 ** 32, atEnd: () => at === bytes.length };
}

function plainSnappy(bytes: Buffer, size: number): number[] {
  const { unsigned, varint, atEnd } = readerOf(bytes);
  const output: number[] = [];
  if (varint() !== size) throw new RangeError("another size");
  while (!atEnd()) {
    const tag = unsigned(1);
    const [kind, rest] = [tag & 3, tag >> 2];
    let length = kind === 1 ? (rest & 7) + 4 : 1 + (kind === 0 && rest >= 60 ? unsigned(rest - 59) : rest);
    const distance = kind === 1 ? 256 * (tag >> 5) + unsigned(1) : unsigned(kind === 3 ? 4 : kind);
    if (kind !== 0 && (distance === 0 || distance > output.length)) throw new RangeError("no such bytes");
    while (length-- > 0) output.push(kind === 0 ? unsigned(1) : output[output.length - distance]);
  }
  if (output.length !== size) throw new RangeError("another size");
  return output;
}

test("Snappy", () => {
  const run = fc.tuple(fc.uint8Array({ minLength: 1, maxLength: 70, size: "max" }), fc.nat(90));
  const texts = fc
    .array(run, { maxLength: 6 })
    .map((runs) => Buffer.concat([...runs, ...runs.toReversed()].map(([unit, size]) => Buffer.alloc(size, unit))));
  const farCopy = Buffer.of(7, 4, 1, 2, 19, 2, 0, 0, 0);
  const inputs = fc.oneof(
    { arbitrary: texts.map((text) => compress(text) as Buffer), weight: 9 },
    fc.constant(farCopy),
  );
  expect(plainSnappy(farCopy, 7)).toEqual([...(uncompress(farCopy) as Buffer)]);
  check(
    fc.property(damaged(inputs), (input) => {
      const size = (attempt(() => readerOf(input).varint()) ?? 0) % 5000;
      expect(attempt((heap) => [...snappy(input, size, heap)])).toEqual(attempt(() => plainSnappy(input, size)));
    }),
  );
});

function plainHybrid(bytes: Buffer, width: number, count: number): number[] {
  const { unsigned, varint } = readerOf(bytes);
  const values: number[] = [];
  while (values.length < count) {
    const header = varint();
    const end = Math.min(count, values.length + (header >>> 1) * (header & 1 ? 8 : 1));
    const repeated = header & 1 ? undefined : unsigned(Math.ceil(width / 8));
    for (let bits = 0n, held = 0; values.length < end; held -= width, bits >>= BigInt(width)) {
      for (; repeated === undefined && held < width; held += 8) bits |= BigInt(unsigned(1)) << BigInt(held);
      values.push((repeated ?? Number(BigInt.asUintN(width, bits))) | 0);
    }
  }
  return values;
}

test("repeated and packed values of every width", () => {
  const pages = fc.nat(32).chain((width) => {
    const run = fc.nat(9).chain((header) => {
      const length = header & 1 ? (header >> 1) * width : Math.ceil(width / 8);
      return fc.uint8Array({ minLength: length, maxLength: length }).map((bytes) => Buffer.of(header, ...bytes));
    });
    return fc.tuple(fc.constant(width), damaged(fc.array(run, { minLength: 4 }).map((runs) => Buffer.concat(runs))));
  });
  check(
    fc.property(pages, fc.nat(40), ([width, page], count) => {
      const decoded = attempt((heap) => {
        const target = heap.allocate(4 * count);
        decodeHybrid(heap, page, width, target, count);
        const values = heap.take(Int32Array, target, count);
        expect(heap.kernels.greatestWord(target, count)).toBe(Math.max(0, ...new Uint32Array(values)));
        return [...values];
      });
      expect(decoded).toEqual(attempt(() => plainHybrid(page, width, count)));
    }),
  );
});

test("64-bit integers", () => {
  const layout = { words: 2, signed: true };
  const edges = [31n, 32n, 53n].flatMap((bits) => [2n ** bits - 1n, 2n ** bits, -(2n ** bits), -(2n ** bits) - 1n]);
  check(
    fc.property(fc.array(fc.integer().map(BigInt)), fc.constantFrom(0n, ...edges), fc.nat(), (small, edge, at) => {
      const page = new Uint8Array(BigInt64Array.from(small.toSpliced(at % (small.length + 1), 0, edge)).buffer);
      const rows = Array.from({ length: small.length + 1 }, (_, row) => row);
      const fast = withHeap((heap) => integers(layout)(page, rows.length, heap));
      const plain = fromIntegers(page, rows.length, layout, null);
      expect(rows.map((row) => readValue(fast, BIGINT, row))).toEqual(rows.map((row) => readValue(plain, BIGINT, row)));
    }),
  );
});

test("byte arrays", () => {
  const value = fc
    .uint8Array({ maxLength: 70, size: "max" })
    .map((bytes) => Buffer.of(bytes.length, 0, 0, 0, ...bytes));
  check(
    fc.property(damaged(fc.tuple(value, value, value).map((values) => Buffer.concat(values))), (page) => {
      const { unsigned } = readerOf(page);
      const plainValue = (length = unsigned(4)) => {
        const bytes: number[] = [];
        while (bytes.length < length) bytes.push(unsigned(1));
        return bytes;
      };
      const column = attempt((heap) => byteArrays(page, 3, heap));
      expect(column && [0, 1, 2].map((row) => [...(readValue(column, BYTES, row) as Uint8Array)])).toEqual(
        attempt(() => [plainValue(), plainValue(), plainValue()]),
      );
    }),
  );
});

test("differences", () => {
  const values = fc.nat(62).chain((bits) => {
    const limit = 2n ** BigInt(bits);
    return fc.array(fc.bigInt(-limit, limit - 1n), { minLength: 1, maxLength: 150, size: "max" });
  });
  const decode = (page: Uint8Array, count: number, type: "INT32" | "INT64") =>
    attempt((heap) => new Uint8Array(asPlain(page, count, "DELTA_BINARY_PACKED", { name: "n", type }, heap)).buffer);
  const property = fc.property(values, fc.nat(), fc.nat(255), (given, at, byte) => {
    const writer = new ByteWriter();
    deltaBinaryPack(writer, BigInt64Array.from(given));
    const page = new Uint8Array(writer.getBuffer());
    expect([...new BigInt64Array(decode(page, given.length, "INT64")!)]).toEqual(given);
    expect(new Int32Array(decode(page, given.length, "INT32")!)).toEqual(
      Int32Array.from(given, (value) => Number(BigInt.asIntN(32, value))),
    );
    // Damage is refused, or at least nothing past the page is taken for a value.
    const cut = page.slice(0, at % (page.length + 1));
    const partly = decode(cut, given.length, "INT64");
    if (partly !== undefined) expect([...new BigInt64Array(partly)]).toEqual(given);
    page[at % page.length] = byte;
    expect(decode(page, given.length, "INT64")?.byteLength ?? 8 * given.length).toBe(8 * given.length);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test("byte arrays after their lengths", () => {
  const values = fc.array(fc.uint8Array({ minLength: 1, maxLength: 40 }), { minLength: 1, maxLength: 70, size: "max" });
  const property = fc.property(values, (given) => {
    const writer = new ByteWriter();
    deltaLengthByteArray(writer, given);
    const page = new Uint8Array(writer.getBuffer());
    const decode = (bytes: Uint8Array) =>
      attempt((heap) =>
        Buffer.from(asPlain(bytes, given.length, "DELTA_LENGTH_BYTE_ARRAY", { name: "s", type: "BYTE_ARRAY" }, heap)),
      );
    const plain = Buffer.concat(given.map((bytes) => Buffer.of(bytes.length, 0, 0, 0, ...bytes)));
    expect([decode(page)?.equals(plain), decode(page.subarray(0, -1))]).toEqual([true, undefined]);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("decimals of a fixed width", () => {
  const value = fc.nat(70).chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits)));
  check(
    fc.property(fc.integer({ min: 1, max: 17 }), value, value, (width, ...given) => {
      const hex = given.map((number) =>
        BigInt.asUintN(8 * width, number)
          .toString(16)
          .padStart(2 * width, "0"),
      );
      const page = Buffer.from(hex.join(""), "hex");
      const [fast, plain] = [
        withHeap((heap) => fixedBigEndians(width)(page, 2, heap)),
        bigEndianIntegers(fixedByteArrays(page, 2, width)),
      ].map((column) => [0, 1].map((row) => readValue(column, BIGINT, row)));
      expect(fast).toEqual(plain);
    }),
  );
});

test("values are spread among NULLs", () => {
  check(
    fc.property(
      fc.array(fc.option(fc.maxSafeInteger(), { freq: 2 }), { maxLength: 20 }),
      fc.boolean(),
      (numbers, asText) => {
        const type = asText ? STRING : BIGINT;
        const rows = numbers.map((number) => (asText && number !== null ? String(number) : number));
        const present = rows.filter((row) => row !== null);
        fc.pre(present.length > 0);
        const validity = packBits(Uint8Array.from(rows, (row) => Number(row !== null)));
        const column = spreadColumn(columnOf(type, present), present.length, validity, rows.length);
        expect(rows.map((_, row) => readValue(column, type, row))).toEqual(rows);
      },
    ),
  );
});

test("Zstandard pages of one frame or several, beside Kafka's use of the library", async () => {
  await loadZstd();
  const kafka = compressorOf("zstd");
  for (const size of [5, 300, 70_000]) {
    const text = Buffer.alloc(size, "weir");
    const frame = kafka.compress(text);
    expect(text.equals(decompressZstd(frame, size))).toBe(true);
    const twice = decompressZstd(Buffer.concat([frame, frame]), 2 * size);
    expect(Buffer.concat([text, text]).equals(twice)).toBe(true);
    expect(() => decompressZstd(frame.subarray(0, -2), size)).toThrow();
  }
});
