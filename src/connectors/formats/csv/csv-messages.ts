import { isUtf8 } from "node:buffer";
import { MAX_COLUMNS } from "../limits.js";
import type { MessageFormat } from "../message-format.js";
import { type Lines, linesOf } from "../text/message-lines.js";
import { TextError } from "../text/text-error.js";
import { textDecoder, textEncoder } from "../text/text-messages.js";
import { TypeGuess } from "../text/type-guess.js";
import { CsvDecoder } from "./csv-decoder.js";
import { recordWriter } from "./csv-encoder.js";
import { format as files } from "./csv-format.js";
import { columnNames } from "./csv-header.js";
import { CSV_OPTIONS, DELIMITER, dialectOf } from "./csv-options.js";
import { CsvTokenizer } from "./csv-tokenizer.js";
import { DELIMITERS } from "./find-dialect.js";

/** Each record of a message gives a row. */
export const format: MessageFormat = {
  options: CSV_OPTIONS,
  changelog: "insert-only",
  check: (schema) => files.check({ ...schema, inferred: false }),
  infer(messages, given) {
    const lines = linesOf(messages);
    if (!isUtf8(lines.bytes)) return null;
    for (const delimiter of Object.hasOwn(given, DELIMITER.key) ? [given[DELIMITER.key]] : DELIMITERS) {
      const records = recordsOf(lines, new CsvTokenizer(dialectOf({ ...given, [DELIMITER.key]: delimiter })));
      if (records.length === 0 || records.some(({ length }) => length < 2 || length !== records[0].length)) continue;
      if (records[0].length > MAX_COLUMNS) return null;
      const names = columnNames(records[0].map(() => ""));
      return {
        fields: names.map((name, index) => ({ name, type: guessColumn(records, index).type })),
        options: delimiter === "," ? {} : { [DELIMITER.key]: delimiter.replace("\t", "\\t") },
      };
    }
    return null;
  },
  decoder(schema, request, context) {
    const columns = request.fields.map((index) => ({ index }));
    const decoder = new CsvDecoder({ ...schema, inferred: false }, { columns }, context, false);
    return textDecoder(decoder, dialectOf(schema.options), context);
  },
  encoder: ({ fields, options }) => textEncoder(fields, recordWriter(fields, dialectOf(options))),
};

function guessColumn(records: readonly string[][], index: number): TypeGuess {
  const guess = new TypeGuess();
  for (const record of records) if (record[index].trim() !== "") guess.add(record[index]);
  return guess;
}

/** None, unless each message is one well-formed record. */
function recordsOf({ bytes, offsets }: Lines, tokenizer: CsvTokenizer): string[][] {
  const records: string[][] = [];
  try {
    for (let index = 0; index < offsets.length - 1; index++) {
      const record = tokenizer.record(bytes.subarray(0, offsets[index + 1]), offsets[index]);
      if (record?.next !== offsets[index + 1]) return [];
      records.push(record.fields);
    }
  } catch (error) {
    if (error instanceof TextError) return [];
    throw error;
  }
  return records;
}
