import { SqlError } from "../common/errors.js";
import { CONNECTOR } from "../connectors/table-options.js";
import { checkpointing, stateRecovery } from "../options/runtime-options.js";
import { tableName } from "../planner/print/names.js";
import { streamJobName } from "../planner/stream/tables.js";
import type { Leadership } from "../runtime/storage/holder.js";
import type { BoundInsert } from "../sql/bound-statement.js";
import { type JobContext, runInserts, runsAsStream } from "./job.js";
import type { StatementLog } from "./resume/script-log.js";

/** What a statement can leave in its session. Options count as definitions. */
export type SessionEffect = "definitions" | "rows in memory";

/** The effects to bring about again. */
export type Replay = readonly SessionEffect[];

export interface InsertContext extends JobContext {
  /** What earlier runs of the script did with this statement. */
  openLog(): Promise<StatementLog>;
  /** Set if the statement has run before, and is repeated only for what it left in its session. */
  readonly replay?: Replay;
  readonly leadership?: Leadership;
  readonly onEffect?: (effect: SessionEffect) => void;
}

/** Runs the INSERTs of one statement as one job, unless an earlier run of the script finished them. */
export async function insertOnce(inserts: readonly BoundInsert[], context: InsertContext): Promise<void> {
  const { settings, directory } = context.planning;
  const isInMemory = inserts.some(writesMemory);
  if (context.replay !== undefined && !(isInMemory && context.replay.includes("rows in memory"))) return;
  if (context.replay !== undefined) inserts = inserts.filter(writesMemory);
  if (isInMemory) context.onEffect?.("rows in memory");
  const isStream = await runsAsStream(
    inserts.map(({ query }) => query),
    context,
  );
  const streams = isStream ? await import("./stream-job.js") : null;
  const isResumable =
    checkpointing.directory.read(settings) !== undefined ||
    (isStream && stateRecovery.path.read(settings) !== undefined);
  if (!isResumable || fillsMemory(inserts)) {
    return streams === null ? runInserts(inserts, context) : streams.runStreamInserts(inserts, context, null);
  }

  const log = await context.openLog();
  const tables = inserts.map(({ sink }) => tableName(sink));
  const job = { name: streamJobName(tables, settings), settings, directory, leadership: context.leadership };
  const isRepeatable = inserts.every(({ overwrite }) => overwrite !== null);
  const outcome = await (streams === null
    ? log.batch(job, isRepeatable, (beforeCommit) => runInserts(inserts, context, beforeCommit))
    : log.stream(job, (checkpoints) => streams.runStreamInserts(inserts, context, checkpoints)));
  if (outcome === "skipped") {
    context.observer.onNotice?.(
      `Skipping the INSERT into ${[...new Set(tables)].join(", ")}: it already finished in an earlier run. Use --fresh to start over.`,
    );
  }
}

function writesMemory({ sink }: BoundInsert): boolean {
  return CONNECTOR.read(sink.options) === "memory";
}

/** In-memory tables are gone with their process, so each run fills them from the start. */
function fillsMemory(inserts: readonly BoundInsert[]): boolean {
  const inMemory = inserts.filter(writesMemory);
  if (inMemory.length === 0 || inMemory.length === inserts.length) return inMemory.length > 0;
  throw new SqlError(
    `This STATEMENT SET could not resume: table ${tableName(inMemory[0].sink)} is held in memory, so every run must ` +
      "fill it again, while the others must be written once. Fill it in a statement of its own.",
  );
}
