import { SqlError } from "../../../common/errors.js";
import { viewOf } from "../../../data/byte-views.js";
import type { MessageFormat, Messages, MessageSchema } from "../message-format.js";
import { AvroError } from "./avro-binary.js";
import { blamed, checkSchema, decodeRecords, recordEncoder, rowReader, warnOfMissing } from "./avro-messages.js";
import type { Reader } from "./avro-reader.js";
import { parseSchema, recordOf } from "./avro-schema.js";
import { deriveSchema, inferFields } from "./avro-types.js";
import { endpointsOf, REGISTRY_OPTIONS, SCHEMA, SUBJECT, subjectOf, urlsOf } from "./registry-options.js";
import { SchemaRegistry } from "./schema-registry.js";

const HEADER_BYTES = 5;
const NO_ID = -1;

/** A message is a zero byte, the id of its schema in a registry, and a record. */
export const format: MessageFormat = {
  options: REGISTRY_OPTIONS,
  changelog: "insert-only",
  check(schema, use) {
    endpointsOf(schema.options);
    checkSchema(SCHEMA.key, schemaTextOf(schema), schema.fields, use);
    if (use === "write") requiredSubject(schema);
  },
  async infer(messages, options) {
    const ids = schemaIdsOf(messages);
    if (urlsOf(options) === undefined || ids.length === 0 || ids.includes(NO_ID)) return null;
    try {
      const newest = await new SchemaRegistry(endpointsOf(options)).schema(ids.reduce((a, b) => Math.max(a, b)));
      return { fields: inferFields(recordOf(newest)), options: {} };
    } catch (error) {
      if (error instanceof AvroError) return null;
      throw error;
    }
  },
  decoder({ fields, options }, request, context) {
    const registry = new SchemaRegistry(endpointsOf(options), context.signal);
    const wanted = request.fields.map((index) => fields[index]);
    const given = SCHEMA.read(options);
    const expected = given === undefined ? undefined : parseSchema(given);
    const readers = new Map<number, Reader>();
    const readerFor = async (id: number): Promise<Reader> => {
      if (id === NO_ID) throw new AvroError("it does not start with a zero byte and the id of a schema");
      const written = await registry.schema(id);
      warnOfMissing(written, wanted, context);
      return rowReader(written, wanted, expected);
    };
    const readRow: Reader = (input) => readers.get(input.bytes.readUInt32BE(input.take(HEADER_BYTES) + 1))!(input);
    return async (messages) => {
      const ids = schemaIdsOf(messages);
      for (let index = 0; index < ids.length; index++) {
        if (messages.starts[index] < 0 || readers.has(ids[index])) continue;
        try {
          readers.set(ids[index], await readerFor(ids[index]));
        } catch (error) {
          throw blamed(error, index);
        }
      }
      return decodeRecords(messages, wanted, readRow);
    };
  },
  encoder(schema, context) {
    const text = schemaTextOf(schema);
    const encode = recordEncoder(parseSchema(text), schema.fields);
    const registry = new SchemaRegistry(endpointsOf(schema.options), context.signal);
    let header: Buffer | undefined;
    return async (batch) => {
      if (header === undefined) {
        const id = await registry.register(requiredSubject(schema), text);
        (header = Buffer.alloc(HEADER_BYTES)).writeUInt32BE(id, 1);
      }
      return encode(batch, header);
    };
  },
};

function schemaTextOf({ fields, options }: MessageSchema): string {
  return SCHEMA.read(options) ?? deriveSchema(fields, true);
}

function requiredSubject({ options, subject }: MessageSchema): string {
  const chosen = subjectOf(options) ?? subject;
  if (chosen !== undefined) return chosen;
  throw new SqlError(`Writing avro-confluent needs the option '${SUBJECT.key}', unless the table has one topic.`);
}

function schemaIdsOf({ length, bytes, starts, ends }: Messages): Float64Array {
  const view = viewOf(bytes);
  const ids = new Float64Array(length).fill(NO_ID);
  for (let index = 0; index < length; index++) {
    const start = starts[index];
    if (ends[index] - start >= HEADER_BYTES && bytes[start] === 0) ids[index] = view.getUint32(start + 1);
  }
  return ids;
}
