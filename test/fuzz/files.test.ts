/** Damaged files go through inference, statistics and a scan, as they do in a query. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as arrow from "apache-arrow";
import { parquetWriteBuffer } from "hyparquet-writer";
import { test } from "vitest";
import type { DataFile } from "../../src/connectors/formats/format.js";
import { loadFormat } from "../../src/connectors/formats/formats.js";
import { allFields } from "../../src/connectors/formats/sample.js";
import { dataFile, writeFile } from "../connectors/support.js";
import { temporaryDirectory } from "../support/sessions.js";
import { mutate, type Random } from "./mutate.js";
import { FIELDS, fuzz, printed, ROWS } from "./support.js";

const quiet = { warn: () => undefined };
const FIXTURES = join(import.meta.dirname, "../connectors");

/** Reads the file as two ranges. */
async function query(name: string, file: DataFile, cut: number) {
  const format = await loadFormat(name);
  const { fields, options } = await format.infer([file], {}, quiet);
  // Checksums would keep the damage from the decoders.
  const schema = { fields, options: { ...options, "parquet.page.verify-checksum.enabled": "false" }, inferred: true };
  await format.estimate([file], schema);
  const read = format.reader(schema, allFields(schema.fields), quiet);
  const rows: string[] = [];
  for (const [start, end] of [
    [0, cut],
    [cut, file.size],
  ]) {
    for await (const batch of start < end ? read({ file, start, end }) : []) {
      rows.push(...printed(batch, schema.fields));
    }
  }
  return rows;
}

function fuzzFiles(
  name: string,
  runs: number,
  seeds: Uint8Array[],
  damage: (seed: Uint8Array, random: Random) => Buffer,
) {
  const path = join(temporaryDirectory(), "damaged");
  const intact = async () => {
    const all = [];
    for (const seed of seeds) all.push(await query(name, dataFile(path, seed), seed.length));
    return all;
  };
  return fuzz({ name, runs, place: /\/damaged\b/, intact }, (random) => {
    const bytes = damage(random.pick(seeds), random);
    return bytes.length > 0 && query(name, dataFile(path, bytes), 1 + random.below(bytes.length));
  });
}

async function written(format: string, options = {}, width = FIELDS.length) {
  const rows = ROWS.map((row) => row.slice(0, width));
  const { path } = await writeFile(format, join(temporaryDirectory(), "a"), FIELDS.slice(0, width), rows, options);
  return readFileSync(path);
}

const damageText = (tokens: string[]) => (seed: Uint8Array, random: Random) => {
  const text = mutate(seed, random, { tokens: [...tokens, "\n", "\r", "\0", "é", "1e999", "-", Uint8Array.of(0xff)] });
  return [() => text, () => text, () => text, () => gzipSync(text), () => mutate(gzipSync(seed), random)][
    random.below(5)
  ]();
};

test("CSV", async () => {
  const seeds = [
    await written("csv", { "csv.header": "true" }, 7),
    Buffer.from("Prices\r\n\r\nday; price\r\n13.01.2024; 1.234,5\r\n14.01.2024; 7\r\n"),
    Buffer.from("\ufeffa\tb\n1\té\n", "utf16le"),
  ];
  await fuzzFiles("csv", 200, seeds, damageText([",", ";", '"', '""', " "]));
});

test("JSON", async () => {
  const lines = await written("json");
  const objects = lines.toString().trim().split("\n").slice(0, 3);
  const seeds = [lines, Buffer.from(JSON.stringify(JSON.parse(`[${objects.join()}]`), null, 1))];
  await fuzzFiles("json", 200, seeds, damageText([...'{}[],:"\\', "null", '{"a":', "\\ud800"]));
});

function inEncoding(encoding, type, data, codec = "UNCOMPRESSED") {
  const columnData = [{ name: "a", type, encoding, data: [...data, null, ...data] }];
  return new Uint8Array(parquetWriteBuffer({ columnData, codec } as never));
}

/** No writer at hand has this encoding, so it replaces another in a page of ten values. */
function inAlp() {
  const filler = Buffer.alloc(80, "A");
  const file = Buffer.from(inEncoding("BYTE_STREAM_SPLIT", "DOUBLE", Array(5).fill(filler.readDoubleLE())));
  file[file.indexOf(Uint8Array.of(0x15, 2 * 9)) + 1] = 2 * 10;
  const [header, vector] = ["0000040a00000004000000", "01000100050000000000000008"];
  file.write(`${header}${vector}000102030405060708090300000000000000f07f`, file.indexOf(filler), "hex");
  return file;
}

test("Parquet of other writers, in each codec", async () => {
  const folder = join(FIXTURES, "writers");
  const names = readdirSync(folder).filter((name) => name.endsWith(".parquet"));
  const seeds = names.map((name) => readFileSync(join(folder, name)));
  await fuzzFiles("parquet", 200, seeds, (seed, random) => mutate(seed, random, { inPlace: true }));
});

test("Parquet in each encoding", async () => {
  const texts = ["apple", "applesauce", "", "é", "apply"];
  const seeds = [
    await written("parquet", { "parquet.compression": "UNCOMPRESSED" }),
    readFileSync(join(FIXTURES, "fixtures/int96.parquet")),
    ...["PLAIN", "RLE_DICTIONARY", "DELTA_LENGTH_BYTE_ARRAY"].map((encoding) => inEncoding(encoding, "STRING", texts)),
    inEncoding("DELTA_BYTE_ARRAY", "STRING", texts),
    inEncoding("DELTA_BINARY_PACKED", "INT32", [1, 5, -70_000, 9]),
    inEncoding("DELTA_BINARY_PACKED", "INT64", [1n, 2n ** 62n, -7n], "SNAPPY"),
    inEncoding("BYTE_STREAM_SPLIT", "DOUBLE", [0.5, -1e300, 3]),
    inAlp(),
    inEncoding("RLE", "BOOLEAN", [true, true, false]),
  ];
  await fuzzFiles("parquet", 600, seeds, (seed, random) => mutate(seed, random, { inPlace: random.below(8) > 0 }));
});

test("Arrow", async () => {
  const file = await written("arrow");
  const kinds = arrow.vectorFromArray(["a", null, "bc", "a"]);
  const seeds = [
    file,
    arrow.tableToIPC(arrow.tableFromIPC(file), "stream"),
    ...(["file", "stream"] as const).map((form) => arrow.tableToIPC(new arrow.Table({ kinds }), form)),
  ];
  await fuzzFiles("arrow", 300, seeds, (seed, random) => mutate(seed, random, { inPlace: random.below(8) > 0 }));
});

test("compressed Arrow", async () => {
  const seeds = ["lz4", "zstd"].map((codec) => readFileSync(join(FIXTURES, `fixtures/${codec}.feather`)));
  await fuzzFiles("arrow", 30, seeds, (seed, random) => mutate(seed, random, { inPlace: true }));
});
