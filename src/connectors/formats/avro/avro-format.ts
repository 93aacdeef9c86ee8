import { flag, oneOf, text } from "../../../options/kinds.js";
import { option, unsetOption } from "../../../options/option.js";
import type { MessageFormat, MessageSchema } from "../message-format.js";
import { checkSchema, decodeRecords, recordEncoder, rowReader, warnOfMissing } from "./avro-messages.js";
import { parseSchema, recordOf } from "./avro-schema.js";
import { deriveSchema, inferFields } from "./avro-types.js";

const ENCODING = option("avro.encoding", oneOf("binary"), "binary", "Avro's JSON encoding is not supported.");
const LEGACY = option(
  "avro.timestamp_mapping.legacy",
  flag,
  "true",
  "A TIMESTAMP is an instant in the derived schema.",
);
const SCHEMA = unsetOption(
  "avro.schema",
  text,
  "The schema of the messages, if it is not the one that the table implies.",
);

const ADVICE =
  " Such messages do not carry their schema, so the table must have the writer's columns, in order and with the same " +
  `NOT NULLs, or else set '${SCHEMA.key}'. For messages of a schema registry, use the format 'avro-confluent'.`;

/** A message is a bare record. */
export const format: MessageFormat = {
  options: [ENCODING, LEGACY, SCHEMA],
  changelog: "insert-only",
  check: (schema, use) => checkSchema(SCHEMA.key, schemaTextOf(schema), schema.fields, use),
  infer(_, options) {
    const given = SCHEMA.read(options);
    if (given === undefined) return null;
    checkSchema(SCHEMA.key, given, [], "read");
    return { fields: inferFields(recordOf(parseSchema(given))), options: {} };
  },
  decoder(schema, request, context) {
    const wanted = request.fields.map((index) => schema.fields[index]);
    const written = parseSchema(schemaTextOf(schema));
    warnOfMissing(written, wanted, context);
    const readRow = rowReader(written, wanted);
    return (messages) => decodeRecords(messages, wanted, readRow, ADVICE);
  },
  encoder: (schema) => recordEncoder(parseSchema(schemaTextOf(schema)), schema.fields),
};

function schemaTextOf({ fields, options }: MessageSchema): string {
  return SCHEMA.read(options) ?? deriveSchema(fields, LEGACY.read(options));
}
