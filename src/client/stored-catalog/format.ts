import { z } from "zod";
import { WeirError } from "../../common/errors.js";
import { parseObject, tooNew } from "../../common/stored-json.js";
import type { SqlType } from "../../data/types.js";

const VERSION = 1;

const text = z.string();
const texts = z.array(text).readonly();
/** Zod's own records drop the key `__proto__` without a word. */
const options = z.custom<Readonly<Record<string, string>>>(
  (value) =>
    value instanceof Object && !Array.isArray(value) && Object.values(value).every((each) => typeof each === "string"),
);

const type: z.ZodType<SqlType> = z.lazy(() =>
  z.union([
    z.object({ kind: z.enum(["NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DATE"]) }),
    z.object({ kind: z.enum(["INTERVAL_YEAR_MONTH", "INTERVAL_DAY_TIME"]) }),
    z.object({ kind: z.literal("DECIMAL"), precision: z.int(), scale: z.int() }),
    z.object({ kind: z.enum(["CHAR", "VARCHAR", "BINARY", "VARBINARY"]), length: z.int() }),
    z.object({ kind: z.enum(["TIME", "TIMESTAMP", "TIMESTAMP_LTZ"]), precision: z.int() }),
    z.object({ kind: z.enum(["ARRAY", "MULTISET"]), element: type }),
    z.object({ kind: z.literal("MAP"), key: type, value: type }),
    z.object({ kind: z.literal("ROW"), fields: z.array(z.object({ name: text, type })) }),
  ]),
);

const field = z.object({ name: text, type });
const column = field.extend({ nullable: z.boolean(), comment: text.nullable() });
const named = z.object({ database: text, name: text, comment: text.nullable() });

const table = named.extend({
  kind: z.literal("table"),
  columns: z
    .array(
      z.discriminatedUnion("kind", [
        column.extend({ kind: z.literal("physical") }),
        column.extend({ kind: z.literal("metadata"), key: text.nullable(), virtual: z.boolean() }),
        column.extend({ kind: z.literal("computed"), sql: text }),
      ]),
    )
    .readonly(),
  primaryKey: texts,
  watermark: z.object({ column: text, sql: text }).nullable(),
  partitionKeys: texts,
  options,
});

const file = z.object({
  name: text,
  columns: z.array(field.extend({ nullable: z.boolean() })).readonly(),
  partitionKeys: texts,
  options,
  inferred: z.boolean().optional(),
});

const view = named.extend({
  kind: z.literal("view"),
  columns: z.array(field).readonly(),
  sql: text,
  queryNames: texts,
  currentDatabase: text,
  files: z.record(text, file),
});

const userFunction = z.object({
  kind: z.literal("function"),
  database: text.nullable(),
  name: text,
  definition: z.object({
    kind: z.enum(["scalar", "table", "aggregate"]),
    module: z.object({ path: text, source: text }),
    exportName: text,
    parameters: z.array(type).readonly(),
    result: type,
    acceptsNulls: z.boolean(),
    deterministic: z.boolean(),
  }),
});

const database = z.object({ kind: z.literal("database"), name: text });

const stored = z.discriminatedUnion("kind", [table, view, userFunction, database]);

/** What one file of a catalog holds. */
export type StoredObject = z.infer<typeof stored>;

/** Leaves out whatever the format does not name. */
export function encodeObject(object: StoredObject): string {
  return `${JSON.stringify({ version: VERSION, ...stored.parse(object) }, null, 2)}\n`;
}

export function decodeObject(json: string, path: string): StoredObject {
  const { version, ...fields } = parseObject(json);
  if (typeof version === "number" && version > VERSION) throw new WeirError(tooNew(path, version, VERSION));
  const { data } = stored.safeParse(fields);
  if (version !== VERSION || data === undefined) throw new WeirError(`${path} is corrupt. Restore or delete it.`);
  return data;
}
