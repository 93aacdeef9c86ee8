import { z } from "zod";
import { WeirError } from "../../../common/errors.js";
import { MAX_THREADS } from "../resources/slot-holder.js";
import { type FromTaskManager, HOST_PATTERN, ID_PATTERN } from "./messages.js";

const count = z.int().nonnegative();
const bytes = z.instanceof(Uint8Array);
const file = z.object({ path: z.string(), index: z.object({ offset: count, length: count, crc: count }) });

const output = z.object({
  file: file.nullable(),
  filled: z.array(z.object({ edge: count, index: count, bytes: count })),
  clientRows: z
    .discriminatedUnion("kind", [
      z.object({ kind: z.literal("inline"), frames: z.array(bytes) }),
      z.object({ kind: z.literal("file"), file }),
    ])
    .nullable(),
});

const end = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("finished"), output }),
  z.object({ kind: z.literal("failed"), error: z.object({ kind: z.string(), message: z.string() }) }),
  z.object({ kind: z.literal("cancelled") }),
]);

const report = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("running"), attempt: count }),
  z.object({ kind: z.literal("warm"), slot: count }),
  z.object({ kind: z.literal("warning"), message: z.string() }),
  z.object({ kind: z.literal("stream-notice"), attempt: count, notice: z.object({ kind: z.string() }) }),
  z.object({ kind: z.literal("ended"), attempt: count, end }),
]);

const message = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("register"),
    id: z.string().regex(ID_PATTERN),
    registration: z.uuid(),
    host: z.string().regex(HOST_PATTERN),
    dataPort: z.int().min(1).max(65535),
    fingerprint: z.string().nullable(),
    slots: z.int().min(1).max(MAX_THREADS),
    cores: count,
    memoryBytes: count,
  }),
  z.object({ kind: z.literal("rows"), job: count, attempt: count, bytes }),
  z.object({ kind: z.literal("report"), job: count, report }),
  z.object({ kind: z.literal("leaving") }),
]);

/** Looks at what the job manager's own bookkeeping rests on, before any of that changes. */
export function checkMessage(value: unknown): FromTaskManager {
  const issue = message.safeParse(value).error?.issues[0];
  if (issue !== undefined) throw new WeirError(`'${issue.path.join(".")}' is malformed`);
  return value as FromTaskManager;
}
