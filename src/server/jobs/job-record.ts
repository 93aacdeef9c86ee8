import { z } from "zod";
import { JobError } from "../../common/errors.js";
import { parseObject, tooNew } from "../../common/stored-json.js";

const VERSION = 1;

export const jsonParameter = z.union([
  z.null(),
  z.boolean(),
  z.number(),
  z.string(),
  z.strictObject({ bigint: z.string().regex(/^-?\d{1,100}$/) }),
  z.strictObject({ double: z.string().regex(/^(NaN|-?Infinity|-0)$/) }),
  z.strictObject({ epochMs: z.number() }),
  z.strictObject({ base64: z.base64() }),
]);

const sql = z.object({ text: z.string(), parameters: z.array(jsonParameter).readonly(), directory: z.string() });
const step = sql.extend({ onlyFillsMemory: z.boolean() });

const source = z.object({
  options: z.record(z.string(), z.string()).readonly(),
  timeZone: z.string(),
  /** The session's earlier statements that set an option, defined something or filled a table in memory. */
  steps: z.array(step),
  /** The whole of it, since a statement is known to its checkpoints by its place among the others. */
  script: sql.extend({ name: z.string().optional() }),
  statement: z.int().nonnegative(),
});

const record = source.extend({
  id: z.string().regex(/^[\da-f]{32}$/),
  name: z.string(),
  startMs: z.number(),
  readsMemory: z.boolean(),
});

export type RecordedStep = z.infer<typeof step>;
/** The SQL that made a job. */
export type JobSource = z.infer<typeof source>;
/** What a job manager needs to submit a job again. It holds SQL, which a later release can plan in its own way. */
export type JobRecord = z.infer<typeof record>;

export function encodeRecord(job: JobRecord): string {
  return `${JSON.stringify({ version: VERSION, ...job }, null, 2)}\n`;
}

/** No message quotes the text, which may hold secrets. */
export function decodeRecord(text: string, place: string): JobRecord {
  const { version, ...fields } = parseObject(text);
  if (typeof version === "number" && version > VERSION) throw new JobError(tooNew(place, version, VERSION));
  const { data } = record.safeParse(fields);
  if (version !== VERSION || data === undefined) throw new JobError(`${place} is corrupt.`);
  return data;
}
