import { SqlError } from "../common/errors.js";
import { CONNECTOR } from "../connectors/table-options.js";
import { checkpointing, stateRecovery } from "../options/runtime-options.js";
import { tableName } from "../planner/print/names.js";
import { streamJobName } from "../planner/stream/tables.js";
import type { BoundInsert } from "../sql/bound-statement.js";
import { type JobContext, runInserts, runsAsStream } from "./job.js";
import type { StatementLog } from "./resume/script-log.js";

export interface InsertContext extends JobContext {
  /** What earlier runs of the script did with this statement. */
  openLog(): Promise<StatementLog>;
}

/** Runs the INSERTs of one statement as one job, unless an earlier run of the script finished them. */
export async function insertOnce(inserts: readonly BoundInsert[], context: InsertContext): Promise<void> {
  const { settings, directory } = context.planning;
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
  const job = { name: streamJobName(tables, settings), settings, directory };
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

/** In-memory tables are gone with their process, so each run fills them from the start. */
function fillsMemory(inserts: readonly BoundInsert[]): boolean {
  const inMemory = inserts.filter(({ sink }) => CONNECTOR.read(sink.options) === "memory");
  if (inMemory.length === 0 || inMemory.length === inserts.length) return inMemory.length > 0;
  throw new SqlError(
    `This STATEMENT SET could not resume: table ${tableName(inMemory[0].sink)} is held in memory, so every run must ` +
      "fill it again, while the others must be written once. Fill it in a statement of its own.",
  );
}
