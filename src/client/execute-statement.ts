import { type Position, SqlError } from "../common/errors.js";
import { dropTable, inferFileTable } from "../connectors/registry.js";
import { STRING } from "../data/types.js";
import type { Literal } from "../expr/expr.js";
import type { Settings } from "../options/option.js";
import { conceal, escapeVariables, resolveVariables } from "../options/variables.js";
import { explain } from "../planner/explain.js";
import type { OnConflict, Statement } from "../sql/ast.js";
import { bindStatement } from "../sql/binder/statement.js";
import type { BoundInsert, BoundJob, BoundStatement } from "../sql/bound-statement.js";
import type { Catalog, CatalogChange } from "../sql/catalog/catalog.js";
import type { BoundQuery } from "../sql/logical-plan.js";
import type { ParsedStatement } from "../sql/parser/script.js";
import { type InsertContext, insertOnce } from "./insert.js";
import { type JobContext, planQuery, runQuery, runsAsStream, withPlannedInserts } from "./job.js";
import type { JobList } from "./jobs/job-list.js";
import { type Outcome, type ResultSet, resultOfRows } from "./outcome.js";
import { listSettings, type SessionSettings } from "./settings.js";
import type { StoredCatalog } from "./stored-catalog/stored-catalog.js";

export interface StatementContext extends InsertContext {
  readonly catalog: Catalog;
  readonly store?: StoredCatalog;
  readonly settings: SessionSettings;
  readonly jobs: JobList;
}

const PREFORMATTED: readonly Statement["kind"][] = ["explain", "show-create"];

export async function executeStatement(
  parsed: ParsedStatement,
  parameters: readonly Literal[],
  context: StatementContext,
): Promise<Outcome> {
  const { catalog, planning, observer } = context;
  const resolve = (options: Settings): Settings => resolveVariables(options, context.settings.variables);
  const warn = (text: string): void => observer.onWarning?.(text);
  let position: Position = parsed.statement.position;
  try {
    const bound = await bindStatement(parsed, {
      catalog,
      parameters,
      context: { timeZone: planning.timeZone, startMs: planning.startMs, warn },
      async resolveFile(path, hinted) {
        const table = await inferFileTable(path, planning, resolve(hinted), warn);
        return { ...table, options: { ...escapeVariables(table.options), ...hinted } };
      },
      loadFunction: async (node) =>
        (await import("./functions/load-function.js")).loadFunction(node, planning.directory, context.signal),
      // A view keeps its references, and needs their values only when it is read.
      resolveOptions: ["create-view", "describe"].includes(parsed.statement.kind) ? undefined : resolve,
    });
    if ("position" in bound) position = bound.position;
    const outcome = await carryOut(bound, "onConflict" in parsed.statement ? parsed.statement.onConflict : "fail", {
      ...context,
      userFunctions: bound.userFunctions,
    });
    return outcome && { ...outcome, preformatted: PREFORMATTED.includes(parsed.statement.kind) };
  } catch (error) {
    // Options, connectors and the planner know no places, but in a long script the statement's is still a help.
    throw error instanceof SqlError && error.position === undefined ? new SqlError(error.message, position) : error;
  }
}

async function carryOut(bound: BoundStatement, onConflict: OnConflict, context: StatementContext): Promise<Outcome> {
  switch (bound.kind) {
    case "query":
      return query(bound.query, context);
    case "explain":
      return bound.analyze && bound.job.kind === "query"
        ? analyze(bound.job.query, context)
        : explainJob(bound.job, context);
    case "rows":
      return resultOfRows(bound.columns, bound.rows);
    case "show-jobs":
      return (await import("./jobs/job-statements.js")).showJobs(context.jobs(), context.planning.timeZone);
    case "stop-job":
      return (await import("./jobs/job-statements.js")).stopJob(bound, context.jobs(), context);
    case "show-settings":
      return listSettings(context.settings.written);
    case "insert":
    case "statement-set":
      await insert(insertsOf(bound), onConflict, context);
      return null;
    case "catalog":
      await applyChange(bound.change, onConflict, context);
      return null;
    case "set":
      context.settings.set(bound.key, bound.value);
      context.onEffect?.("definitions");
      return null;
    case "reset":
      context.settings.reset(bound.key);
      context.onEffect?.("definitions");
      return null;
  }
}

async function query(bound: BoundQuery, context: JobContext): Promise<ResultSet> {
  return (await runsAsStream([bound], context))
    ? (await import("./stream-job.js")).runStreamQuery(bound, context)
    : runQuery(bound, context);
}

async function analyze(bound: BoundQuery, context: JobContext): Promise<ResultSet> {
  const { explainAnalyze } = await import("./explain-analyze.js");
  return resultOfText(await explainAnalyze(context, (profiling) => query(bound, profiling)));
}

function resultOfText(text: string): ResultSet {
  return resultOfRows([{ name: "result", type: STRING }], [[conceal(text)]]);
}

function insertsOf(job: BoundJob): readonly BoundInsert[] {
  return job.kind === "query" ? [] : job.kind === "insert" ? [job] : job.inserts;
}

async function insert(
  inserts: readonly BoundInsert[],
  onConflict: OnConflict,
  context: StatementContext,
): Promise<void> {
  try {
    for (const { change } of inserts) context.store?.check(change, context.planning.directory);
    await insertOnce(inserts, context);
  } catch (error) {
    await discardNewTables(inserts, context);
    throw error;
  }
  for (const { change } of inserts) await applyChange(change, onConflict, context);
}

async function explainJob(job: BoundJob, context: StatementContext): Promise<ResultSet> {
  try {
    return resultOfText(await planText(job, context));
  } finally {
    await discardNewTables(insertsOf(job), context);
  }
}

async function planText(job: BoundJob, context: StatementContext): Promise<string> {
  const inserts = insertsOf(job);
  const queries = job.kind === "query" ? [job.query] : inserts.map(({ query }) => query);
  const streams = (await runsAsStream(queries, context)) ? await import("./stream-job.js") : null;
  if (job.kind !== "query") {
    const withPlanned = streams?.withPlannedStreamInserts ?? withPlannedInserts;
    return withPlanned(inserts, context, (planned: { explain(): string }) => planned.explain());
  }
  if (streams === null) return explain(await planQuery(job.query, context));
  return (await streams.planStreamQuery(job.query, context)).explain();
}

/** Opening the sink of a CREATE TABLE AS sets up storage, which must not outlast a table that never came to be. */
async function discardNewTables(inserts: readonly BoundInsert[], { planning }: StatementContext): Promise<void> {
  for (const { change, sink } of inserts) if (change.kind === "put") await dropTable(sink, planning);
}

async function applyChange(change: CatalogChange, onConflict: OnConflict, context: StatementContext): Promise<void> {
  const { catalog, store, planning, observer, onEffect } = context;
  const warn = (message: string): void => observer.onWarning?.(message);
  if (store?.save(change, { directory: planning.directory, onConflict, warn }) === false) return;
  if (change.kind !== "none") onEffect?.("definitions");
  for (const table of catalog.apply(change)) await dropTable(table, planning);
}
