import { SqlError } from "../../../common/errors.js";
import { quoteName, type SqlType, storageOf, typeName } from "../../../data/types.js";
import type { FileFormat } from "../format.js";
import { estimateText, readText } from "../text/read-text.js";
import { CsvDecoder } from "./csv-decoder.js";
import { csvEncoder } from "./csv-encoder.js";
import { inferCsv } from "./csv-inference.js";
import { CSV_FILE_OPTIONS, dialectOf, encodingOf } from "./csv-options.js";

export const format: FileFormat = {
  options: CSV_FILE_OPTIONS,
  check({ fields, options }) {
    dialectOf(options);
    const refused = fields.find(({ type }) => !partsOf(type).every(isScalar));
    if (refused === undefined) return;
    throw new SqlError(
      `The csv format cannot hold column ${quoteName(refused.name)} of type ${typeName(refused.type)}. ` +
        "It takes scalars, and an ARRAY or ROW of scalars.",
    );
  },
  infer: inferCsv,
  estimate: (files, schema) => estimateText(format, files, schema),
  reader(schema, request, context) {
    const decoder = new CsvDecoder(schema, request, context);
    const encoding = encodingOf(schema.options, schema.inferred, context);
    return (range) => readText(range, decoder, encoding);
  },
  encoder: csvEncoder,
};

function partsOf(type: SqlType): SqlType[] {
  return type.kind === "ARRAY" ? [type.element] : type.kind === "ROW" ? type.fields.map((field) => field.type) : [type];
}

function isScalar(type: SqlType): boolean {
  return storageOf(type) !== "list" && storageOf(type) !== "struct";
}
