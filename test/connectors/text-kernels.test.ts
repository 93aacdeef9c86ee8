/** Holds the kernels that scan and parse text to the plain decoders, on good and on damaged input. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CsvDecoder } from "../../src/connectors/formats/csv/csv-decoder.js";
import { JsonDecoder } from "../../src/connectors/formats/json/json-decoder.js";
import { joinLines } from "../../src/connectors/formats/json/json-messages.js";
import { withHeap } from "../../src/connectors/formats/kernels/heap.js";
import { fastColumnFor } from "../../src/connectors/formats/text/fast-columns.js";
import { linesOf } from "../../src/connectors/formats/text/message-lines.js";
import { decodeBatch } from "../../src/connectors/formats/text/read-text.js";
import { scalarParser } from "../../src/connectors/formats/text/scalars.js";
import { PLAIN, Spans } from "../../src/connectors/formats/text/spans.js";
import { TextError } from "../../src/connectors/formats/text/text-error.js";
import { readRows, readValue } from "../../src/data/read.js";
import * as sql from "../../src/data/types.js";
import { fieldsOf, typesOf } from "./support.js";

const quiet = { warn: () => undefined };

/** Sometimes replaces, inserts or drops a character. */
function damaged(texts: fc.Arbitrary<string>, characters: string) {
  const edit = fc.tuple(fc.nat(), fc.constantFrom("", ...characters), fc.nat(1));
  return fc.tuple(texts, fc.option(edit, { freq: 2 })).map(([text, change]) => {
    if (change === null) return text;
    const at = change[0] % (text.length + 1);
    return text.slice(0, at) + change[1] + text.slice(at + change[2]);
  });
}

describe("values", () => {
  const numbers = fc.oneof(
    fc.stringMatching(/^-?\d{0,19}(\.\d{0,6})?$/),
    fc.stringMatching(/^-?\d{1,3}(\.\d{1,18})?$/),
    fc.constantFrom("127", "128", "-129", "32768", "-0", "9007199254740991", "9007199254740993", "2147483648"),
  );
  const dates = fc.stringMatching(/^\d\d(00|\d\d)-(02|0\d|1[0-3])-(29|3[012]|[0-2]\d)$/);
  const clocks = fc.stringMatching(/^[ T][0-2]\d:[0-6]\d:[0-6]\d(\.\d{0,7})?Z?$/);
  const moments = fc.tuple(fc.oneof(dates, fc.constant("1970-01-03")), clocks).map((parts) => parts.join(""));
  const cases: [sql.SqlType, fc.Arbitrary<string>][] = [
    ...[sql.TINYINT, sql.INT, sql.BIGINT, sql.decimal(38, 4), sql.decimal(5, 2), sql.DOUBLE, sql.FLOAT].map(
      (type): [sql.SqlType, typeof numbers] => [type, numbers],
    ),
    [sql.BOOLEAN, fc.constantFrom("true", "false")],
    [sql.DATE, dates],
    ...[0, 3, 6, 9].map((precision): [sql.SqlType, typeof moments] => [sql.timestamp(precision), moments]),
    [sql.timestampLtz(3), moments],
  ];

  function agree(type: sql.SqlType, sample: string[]) {
    const rules = { ...quiet, timeSeparators: " ", lossless: false };
    const [fast, plain] = [fastColumnFor(type, rules)!, scalarParser(type, rules)];
    const left = new Set<number>();
    const column = withHeap((heap) => {
      const spans = new Spans(1);
      spans.open(heap, Buffer.from(sample.join("")), 0, true, undefined);
      for (let at = 0; spans.rows < sample.length; spans.rows++) {
        spans.set(spans.beginRow(), PLAIN, at, (at += sample[spans.rows].length));
      }
      return fast(spans, 0, (row) => (left.add(row), plain(sample[row]) ?? null))!;
    });
    expect(sample.map((text, row) => [text, readValue(column, type, row)])).toEqual(
      sample.map((text, row) => [text, left.has(row) ? (plain(text) ?? null) : plain(text)]),
    );
    expect(sample.length - left.size).toBeGreaterThan(10);
  }

  const sampleOf = (texts: fc.Arbitrary<string>, numRuns: number) =>
    fc.sample(damaged(texts, "-+.e 09:/Z"), { seed: 2, numRuns });

  test.each(cases.map(([type, texts]) => ({ name: sql.typeName(type), type, texts })))("$name", ({ type, texts }) => {
    agree(type, sampleOf(texts, 3000));
  });

  test.each([0, 3, 6, 9].map(sql.timestamp).concat(sql.timestampLtz(3)))("runs of one minute in %o", (type) => {
    // In microseconds, the last of these minutes passes 2^53.
    const sample = ["1969-12-31 23:59", "1970-01-02 08:00", "2255-06-05 23:47"].flatMap((minute) =>
      [/^:[0-6]\d$/, /^:[0-6]\d\.\d$/, /^:[0-6]\d\.\d{3}$/, /^:[0-6]\d\.\d{6}$/, /^:[0-6]\d\.\d{9}$/].flatMap(
        (rest) => {
          const zone = type.kind === "TIMESTAMP_LTZ" ? "Z" : "";
          return sampleOf(
            fc.stringMatching(rest).map((text) => minute + text + zone),
            200,
          );
        },
      ),
    );
    agree(type, sample);
  });
});

describe("records", () => {
  /** The rows or the error are the same with the scanner and without it, and it takes a fair share of the records. */
  function agree(
    Decoder: typeof CsvDecoder | typeof JsonDecoder,
    fields: sql.Field[],
    options: fc.Arbitrary<Record<string, string>>,
    lines: fc.Arbitrary<string>,
  ) {
    const records = { scanned: 0, plain: 0 };
    const ended = fc.tuple(lines, fc.constantFrom("\n", "\n", "\r\n", "\r")).map((parts) => parts.join(""));
    const wanted = fc.shuffledSubarray(fields.map((_, index) => ({ index })));
    const property = fc.property(fc.array(ended, { maxLength: 4 }), options, wanted, fc.boolean(), (...given) => {
      const [text, options, columns, inferred] = given;
      const bytes = Buffer.from(`${text.join("")}\n`);
      const outcome = (way: keyof typeof records) => {
        const decoder = new Decoder({ fields, options, inferred }, { columns }, quiet);
        const readRecord = decoder.readRecord.bind(decoder);
        decoder.readRecord = (bytes, start) => (records[way]++, readRecord(bytes, start));
        if (way === "plain") Object.assign(decoder, { scanner: undefined });
        try {
          const { batch, end } = withHeap((heap) => decodeBatch(heap, decoder, bytes, 0, true));
          return { end, rows: readRows(batch, typesOf(columns.map(({ index }) => fields[index]))) };
        } catch (error) {
          if (error instanceof TextError) return { at: error.at, message: error.message };
          throw error;
        }
      };
      expect(outcome("scanned")).toEqual(outcome("plain"));
    });
    fc.assert(property, { seed: 5, numRuns: 2500 });
    expect(records.plain - records.scanned).toBeGreaterThan(500);
  }

  const flag = fc.constantFrom("true", "false");

  test.each([1, 3])("CSV of %i fields", (width) => {
    const texts = fc.constantFrom("", "a", "é", "NA", '"NA"', '"a,b"', '"a""b"', '""', '"a\nb"', "x".repeat(70), "#");
    const record = fc.tuple(texts, fc.constantFrom("1", "-70000", "", '"5"', "NA"), texts, fc.constantFrom("", ","));
    const lines = record.map((parts) => parts.slice(0, width).join() + parts[3]);
    const options = fc.record(
      {
        "csv.allow-comments": flag,
        "csv.ignore-parse-errors": flag,
        "csv.skip-empty-rows": flag,
        "csv.disable-quote-character": flag,
        "csv.escape-character": fc.constant("\\"),
        "csv.null-literal": fc.constantFrom("NA", ""),
      },
      { requiredKeys: [] },
    );
    const fields = fieldsOf({ a: sql.STRING, n: sql.INT, b: sql.STRING }).slice(0, width);
    agree(CsvDecoder, fields, options, damaged(lines, ',"\\ #\t\r'));
  });

  test("JSON", () => {
    const long = "a key of\tmore than sixteen bytes";
    const inner = sql.rowOf(fieldsOf({ n: sql.BIGINT, s: sql.STRING }));
    const point = sql.rowOf(fieldsOf({ n: sql.INT, s: sql.STRING, inner }));
    const fields = fieldsOf({ n: sql.BIGINT, s: sql.STRING, [long]: sql.STRING, point, list: sql.arrayOf(sql.INT) });
    const numbers = fc.constantFrom("0", "-12", '"7"', "null", "1.5e+3", "12345678901234567", "1.0");
    const anything = fc.oneof(
      fc.constantFrom('""', '"é"', '"a\\"\\u00e9\\n"', '"\\ud800"', `"${"x".repeat(40)}"`, "true", "false", "null"),
      fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.stringify(value)),
    );
    const objectOf = (members: Record<string, fc.Arbitrary<string>>) => {
      const all = Object.entries({ n: numbers, s: anything, other: anything, "\\u006e": numbers, ...members });
      const member = fc.oneof(
        ...all.map(([key, values], at) => ({
          arbitrary: fc.tuple(fc.constantFrom(":", " : "), values).map((rest) => `"${key}"${rest.join("")}`),
          weight: at === 3 ? 1 : 6,
        })),
      );
      const separator = fc.constantFrom(",", ", ", "\t,");
      return fc.tuple(fc.array(member, { maxLength: 3 }), separator).map(([list, comma]) => `{${list.join(comma)}}`);
    };
    const points = fc.oneof(objectOf({ inner: objectOf({}) }), objectOf({}), fc.constant("null"));
    const lines = objectOf({ [long]: anything, point: points, list: fc.constantFrom("[]", "[1, null]") });
    const options = fc.record({ "json.ignore-parse-errors": flag });
    agree(JsonDecoder, fields, options, fc.oneof(lines, damaged(lines, '{}[],:"\\ 0-.eu\n')));
  });

  test("JSON lines that differ only in their values, or nearly so", () => {
    const fields = fieldsOf({ n: sql.BIGINT, s: sql.STRING, list: sql.arrayOf(sql.INT), missing: sql.INT });
    const numbers = fc.constantFrom("0", "5", "-12", "123456789012345678", '"7"', "null", "1e2");
    const anything = fc.constantFrom('""', '"é"', '"a\\n"', `"${"x".repeat(40)}"`, "true", "null", "12", '{"n":[1]}');
    const lines = fc
      .tuple(numbers, anything, anything, fc.constantFrom("[]", "null"), anything)
      .map(
        ([n, other, s, list, last]) =>
          `{"n":${n},"a key of more than sixteen bytes": ${other},"s":${s},"list":${list},"z":${last}}`,
      );
    const options = fc.record({ "json.ignore-parse-errors": flag });
    agree(JsonDecoder, fields, options, fc.oneof(lines, damaged(lines, '{}[],:"\\ 0-.es\n')));
  });
});

test("messages become the same lines with or without one that needs the plain way", () => {
  const message = fc.option(fc.stringMatching(/^\ufeff?[a{"]{0,40}([\n\r]a|\r)?$/));
  const linesFor = (texts: (string | null)[]) => {
    const bytes = Buffer.from(texts.map((text) => `\n${text ?? ""}`).join(""));
    const [starts, ends] = [new Int32Array(texts.length).fill(-1), new Int32Array(texts.length).fill(-1)];
    texts.reduce((at: number, text, index) => {
      if (text === null) return at + 1;
      starts[index] = at + 1;
      return (ends[index] = at + 1 + Buffer.byteLength(text));
    }, 0);
    const lines = linesOf({ length: texts.length, bytes, starts, ends }, joinLines);
    return texts.map((_, at) => lines.bytes.toString("utf8", lines.offsets[at], lines.offsets[at + 1]));
  };
  const property = fc.property(fc.array(message, { maxLength: 3 }), (texts) => {
    expect(linesFor(texts)).toEqual(linesFor([...texts, "\ufeff"]).slice(0, -1));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("work that outgrows the heap is done again in a larger one", () => {
  const bytes = new Uint8Array(40 * 2 ** 20).fill(7, -1);
  expect(withHeap((heap) => heap.bytes[heap.place(bytes) + bytes.length - 1])).toBe(7);
  expect(() => withHeap((heap) => heap.allocate(2 ** 31))).toThrow("more than 2 GB");
});
