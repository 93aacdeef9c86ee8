import { SqlError } from "../../../common/errors.js";
import { isText, itemTypeOf, quoteName, type SqlType, storageOf, typeName } from "../../../data/types.js";
import type { FileFormat } from "../format.js";
import { estimateText, readText } from "../text/read-text.js";
import { encodingFrom } from "../text/text-source.js";
import { JsonDecoder } from "./json-decoder.js";
import { jsonEncoder } from "./json-encoder.js";
import { inferJson } from "./json-inference.js";
import { CHARSET, FAIL_ON_MISSING, IGNORE_ERRORS, JSON_OPTIONS, SAMPLE_SIZE } from "./json-options.js";

export const format: FileFormat = {
  options: [...JSON_OPTIONS, CHARSET, SAMPLE_SIZE],
  check({ fields, options }) {
    if (FAIL_ON_MISSING.read(options) && IGNORE_ERRORS.read(options)) {
      throw new SqlError(`Options '${FAIL_ON_MISSING.key}' and '${IGNORE_ERRORS.key}' cannot both be true.`);
    }
    const refused = fields.find(({ type }) => !hasTextKeys(type));
    if (refused === undefined) return;
    const column = `column ${quoteName(refused.name)} of type ${typeName(refused.type)}`;
    throw new SqlError(`The json format cannot hold ${column}: the keys of a map must be text.`);
  },
  infer: inferJson,
  estimate: (files, schema) => estimateText(format, files, schema),
  reader(schema, request, context) {
    const decoder = new JsonDecoder(schema, request, context);
    const encoding = encodingFrom(CHARSET, schema.options, schema.inferred, context);
    return (range) => readText(range, decoder, encoding);
  },
  encoder(schema) {
    if ((CHARSET.read(schema.options) ?? "utf-8") === "utf-8") return jsonEncoder(schema);
    throw new SqlError(`Option '${CHARSET.key}' is only for reading. Files are written as UTF-8.`);
  },
};

function hasTextKeys(type: SqlType): boolean {
  if (type.kind === "ROW") return type.fields.every((field) => hasTextKeys(field.type));
  if (type.kind === "MAP" && !isText(type.key)) return false;
  if (type.kind === "MULTISET") return isText(type.element);
  return storageOf(type) !== "list" || hasTextKeys(itemTypeOf(type));
}
