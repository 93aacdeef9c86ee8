/** Damaged messages and Kafka batches. One decoder sees them all, as in a stream. */
import { isUtf8 } from "node:buffer";
import { expect, test } from "vitest";
import { DataError } from "../../src/common/errors.js";
import { CsvDecoder } from "../../src/connectors/formats/csv/csv-decoder.js";
import { JsonDecoder } from "../../src/connectors/formats/json/json-decoder.js";
import { withHeap } from "../../src/connectors/formats/kernels/heap.js";
import { loadMessageFormat, MessageError } from "../../src/connectors/formats/message-format.js";
import { messagesOf } from "../../src/connectors/formats/raw/raw-format.js";
import { decodeBatch } from "../../src/connectors/formats/text/read-text.js";
import { TextError } from "../../src/connectors/formats/text/text-error.js";
import { loadZstd } from "../../src/connectors/formats/zstd.js";
import { AT } from "../../src/connectors/kafka/records/batch-layout.js";
import { crc32c } from "../../src/connectors/kafka/records/checksums.js";
import { CODECS, compressorOf } from "../../src/connectors/kafka/records/codecs.js";
import { BadBatch, headersOf, readRecords, selectBatches } from "../../src/connectors/kafka/records/read-batches.js";
import { BatchWriter } from "../../src/connectors/kafka/records/write-batch.js";
import { columnOf } from "../../src/data/builders.js";
import { BYTES, TINYINT } from "../../src/data/types.js";
import { messageCodec } from "../connectors/stream-support.js";
import { EXTREME_NUMBERS, mutate } from "./mutate.js";
import { FIELDS, fuzz, printed, ROWS } from "./support.js";

await loadZstd();

const quiet = { warn: () => undefined, count: () => undefined, signal: new AbortController().signal };
const TEXT_TOKENS = [...'{}[],;:"\\\n\r\t -.e0é', "null", '""', '{"a":', "\\u00", "9".repeat(20), Uint8Array.of(0xc3)];

const asMessages = (values: (Uint8Array | null)[]) => messagesOf(columnOf(BYTES, values), values.length);

/** CSV holds no maps. */
async function samples(name: string, kind: number[] = []) {
  const fields = name === "csv" ? FIELDS.slice(0, -1) : FIELDS;
  const rows = ROWS.map((row) => [...row.slice(0, fields.length), ...kind]);
  return { fields, seeds: await (await messageCodec(name, fields)).encode(...rows) };
}

test.each(["csv", "json", "debezium-json", "avro"])("%s messages", async (name) => {
  const format = await loadMessageFormat(name);
  const kinds = format.changelog === "insert-only" ? [] : [{ name: "kind", type: TINYINT }];
  const { fields, seeds } = await samples(
    name,
    kinds.map(() => 0),
  );
  const decoder = format.decoder({ fields, options: {} }, { fields: [...fields.keys()], metadata: [] }, quiet);
  const decode = async (values) => printed((await decoder(asMessages(values))).batch, [...fields, ...kinds]);
  await fuzz({ name, runs: 1000, place: /^Message 1: /, intact: () => decode(seeds) }, async (random) => {
    const damaged = mutate(random.pick(seeds), random, { tokens: name === "avro" ? EXTREME_NUMBERS : TEXT_TOKENS });
    await decode([random.pick(seeds), damaged, random.pick(seeds)]).catch((error) => {
      throw error instanceof MessageError ? new DataError(`Message ${error.index}: ${error.message}`) : error;
    });
  });
});

test.each([
  ["csv", CsvDecoder],
  ["json", JsonDecoder],
] as const)("the %s kernels agree with the plain code", async (name, Decoder) => {
  const { fields, seeds } = await samples(name);
  const lines = (random) => Buffer.concat([0, 1].flatMap(() => [random.pick(seeds), Buffer.from("\n")]));
  const [fast, plain] = [0, 1].map(
    () =>
      new Decoder({ fields, options: {}, inferred: false }, { columns: fields.map((_, index) => ({ index })) }, quiet),
  );
  // Without the scanner and the parsers of whole columns, every byte goes through TypeScript.
  Object.assign(plain, { scanner: undefined });
  for (const parser of plain.parsers) Object.assign(parser, { fast: undefined });
  const outcome = (decoder, bytes: Buffer) => {
    try {
      const { batch, end } = withHeap((heap) => decodeBatch(heap, decoder, bytes, 0, isUtf8(bytes)));
      return `${end} bytes: ${printed(batch, fields).join("\n")}`;
    } catch (error) {
      if (error instanceof TextError) return `Byte ${error.at}: ${error.message}`;
      throw error;
    }
  };
  const intact = () => outcome(fast, Buffer.from(`${seeds.join("\n")}\n`));
  await fuzz({ name: `${name} kernels`, runs: 1000, place: /^Byte \d+/, intact }, (random) => {
    const bytes = Buffer.concat([mutate(lines(random), random, { tokens: TEXT_TOKENS }), Buffer.from("\n")]);
    const found = outcome(fast, bytes);
    expect(found).toBe(outcome(plain, bytes));
    if (found.startsWith("Byte")) throw new DataError(found);
  });
});

test.each(CODECS)("Kafka batches in %s", async (codec) => {
  const values = [Buffer.from("abc".repeat(30)), null, Buffer.from("é")];
  const headers = [
    [],
    [["trace", Uint8Array.of(1, 2)]],
    [
      ["a", null],
      ["b", null],
    ],
  ] as const;
  const outgoing = {
    keys: asMessages(values.toReversed()),
    values: asMessages(values),
    headers,
    timestamps: Float64Array.of(5, 1e12, 7),
  };
  const { compress } = compressorOf(codec);
  /** The records may be damaged before they are packed. */
  const batchOf = (change = (records: Uint8Array) => records) => {
    const writer = new BatchWriter();
    for (const row of values.keys()) writer.append(outgoing, row, Infinity);
    return Buffer.from(writer.finish({ codec, compress: (records) => compress(change(records)) }, null));
  };
  const read = (batch: Buffer) => {
    if (batch.length >= AT.records) {
      batch.writeInt32BE(batch.length - AT.leaderEpoch, AT.length);
      batch.writeInt32BE(crc32c(batch, AT.attributes, batch.length), AT.crc);
    }
    try {
      return [...readRecords(selectBatches(batch, { start: 0, end: Infinity }, []))].flatMap((records) =>
        Array.from(records.offsets, (offset, row) => {
          const [key, value] = [records.keys, records.values].map(({ bytes, starts, ends }) => {
            expect(starts[row] <= ends[row] && ends[row] <= bytes.length).toBe(true);
            return bytes.slice(starts[row], ends[row]);
          });
          expect(Number.isSafeInteger(offset) && Number.isFinite(records.timestamps[row])).toBe(true);
          return { offset, key, value, headers: headersOf(records, row) };
        }),
      );
    } catch (error) {
      throw error instanceof BadBatch ? new DataError(`Offset ${error.offset}: ${error.message}`) : error;
    }
  };
  await fuzz({ name: `Kafka ${codec}`, runs: 1000, place: /^Offset /, intact: () => read(batchOf()) }, (random) =>
    read(random.below(2) ? mutate(batchOf(), random) : batchOf((records) => mutate(records, random))),
  );
});
