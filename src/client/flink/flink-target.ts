import { setMaxListeners } from "node:events";
import { SqlError, WeirError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import type { Literal } from "../../expr/expr.js";
import type { Settings } from "../../options/option.js";
import { DML_SYNC, LOCAL_TIME_ZONE, RUNTIME_MODE } from "../../options/session-options.js";
import { concealIn, ownVariables, resolveVariables } from "../../options/variables.js";
import type { ResetOption, SetOption } from "../../sql/ast.js";
import { onAbort, throwIfCancelled } from "../../common/abort.js";
import type { Outcome, ResultSet } from "../outcome.js";
import { locateError, type Script } from "../script.js";
import { listSettings } from "../settings.js";
import type { ExecuteOptions, PreparedStatement, RemoteOptions, Target } from "../target.js";
import { FlinkError } from "./flink-error.js";
import { FlinkJob } from "./flink-job.js";
import { checkForFlink, flinkSettings, savepointFolder, timeZoneOf } from "./flink-settings.js";
import { GatewaySession } from "./gateway.js";
import { type FlinkText, flinkText, quoted } from "./rewrite.js";
import { runInsert, runOther, runQuery, startInsert } from "./run-statement.js";
import { ShadowCatalog } from "./shadow-catalog.js";
import { roleOf, type SourceStatement, splitScript } from "./statements.js";
import { refuseWeirOnly, weirOnly } from "./weir-only.js";

interface FlinkStatement extends SourceStatement, FlinkText {
  readonly parameters: readonly Literal[];
}

export async function openFlinkTarget(options: RemoteOptions): Promise<Target> {
  try {
    checkForFlink(resolveVariables(options.settings, ownVariables));
  } catch (error) {
    throw concealIn(error);
  }
  // The gateway writes instants as local times of its session's zone, which is ambiguous when clocks go back. So the
  // session stays in UTC, and each statement brings the user's zone along.
  return new FlinkTarget(options, await GatewaySession.open(options, { [LOCAL_TIME_ZONE.key]: "UTC" }));
}

/** Runs Weir's scripts in a session of Flink's SQL Gateway. */
class FlinkTarget implements Target {
  private readonly catalog = new ShadowCatalog();
  private settings: Settings;
  /** What the gateway's session has been told. */
  private readonly sent = new Map<string, string>();
  private mayUseOtherCatalogs = false;
  /** Statements take turns, as they do in the gateway. A query's turn ends when its job has started. */
  private lastTurn: Promise<unknown> = Promise.resolve();
  private readonly queries = new Set<Promise<void>>();
  private readonly closer = new AbortController();
  private closing: Promise<void> | undefined;

  constructor(
    private readonly options: RemoteOptions,
    private readonly session: GatewaySession,
  ) {
    this.settings = options.settings;
    setMaxListeners(0, this.closer.signal);
  }

  prepare(script: Script, parameters: readonly Literal[] = []): PreparedStatement[] {
    let statements: FlinkStatement[];
    try {
      statements = this.translate(script.text, parameters);
    } catch (error) {
      throw locateError(error, script);
    }
    return statements.map((statement) => {
      const fail = (error: unknown): never => {
        const start = statement.tokens[0].position;
        throw locateError(error instanceof FlinkError ? error.inStatement(start, statement.isEdited) : error, script);
      };
      return {
        execute: async (options) => {
          const result = await this.inTurn(statement, options).catch(fail);
          return result && { ...result, batches: failingWith(result.batches, fail) };
        },
      };
    });
  }

  registerIterable(): Promise<void> {
    return Promise.reject(weirOnly("registerIterable"));
  }

  registerTable(): Promise<void> {
    return Promise.reject(weirOnly("registerTable"));
  }

  close(): Promise<void> {
    return (this.closing ??= (async () => {
      this.closer.abort();
      await this.lastTurn;
      await Promise.all(this.queries);
      await this.session.close();
    })());
  }

  private translate(script: string, parameters: readonly Literal[]): FlinkStatement[] {
    const sources = splitScript(script);
    const marks = sources.flatMap(({ parsed }) => parsed?.parameters ?? []);
    if (marks.length !== parameters.length) {
      const message = `Expected one parameter for each '?' (${marks.length}), but got ${parameters.length}.`;
      throw new SqlError(message, marks[parameters.length]);
    }
    const unused = [...parameters];
    return sources.map((source) => {
      this.mayUseOtherCatalogs ||= source.tokens[1]?.key === "CATALOG";
      refuseWeirOnly(source, this.mayUseOtherCatalogs);
      const own = unused.splice(0, source.parsed?.parameters.length ?? 0);
      return { ...source, ...flinkText(script, source, own), parameters: own };
    });
  }

  private inTurn(statement: FlinkStatement, options: ExecuteOptions): Promise<Outcome> {
    if (this.closing !== undefined) return Promise.reject(new WeirError("The connection is closed."));
    const controller = new AbortController();
    const listeners = [this.closer.signal, options.signal].map(
      (each) => each && onAbort(each, () => controller.abort()),
    );
    const cancelled = new Promise<void>((resolve) => onAbort(controller.signal, resolve));
    const before = this.lastTurn;
    const started = Promise.race([before, cancelled]).then(() => this.execute(statement, options, controller.signal));
    const ended = started.then(({ ended }) => ended).catch(() => undefined);
    this.queries.add(ended);
    void ended.then(() => {
      this.queries.delete(ended);
      for (const stopListening of listeners) stopListening?.();
    });
    this.lastTurn = Promise.allSettled([before, started]);
    return started.then(({ result }) => result);
  }

  private async execute(
    statement: FlinkStatement,
    { observer = {}, detached = false }: ExecuteOptions,
    signal: AbortSignal,
  ): Promise<{ result: Outcome; ended?: Promise<void> }> {
    throwIfCancelled(signal);
    const syntax = statement.parsed?.statement;
    if (syntax?.kind === "set" || syntax?.kind === "reset") return { result: this.configure(syntax) };

    const { session } = this;
    const settings = resolveVariables(this.settings, ownVariables);
    const [role, timeZone] = [roleOf(statement), timeZoneOf(settings)];
    const insight = await this.catalog.inspect(statement, statement.parameters, timeZone);
    const chosen = RUNTIME_MODE.read(settings);
    const mode = chosen === "automatic" ? (insight.needsStream ? "streaming" : "batch") : chosen;
    const isStream = mode === "streaming";
    const isOnlyDefinition = role === "other" && syntax !== undefined && syntax.kind !== "explain";
    const isInBackground = role === "insert" && syntax?.kind !== "create-table" && !DML_SYNC.read(settings);
    const job = { mode, writes: role !== "query", detached: isInBackground || (detached && isStream) };
    if (!isOnlyDefinition) await this.send(flinkSettings(settings, job), signal);

    const submission = {
      ...{ session, timeZone, observer, signal, closing: this.closer.signal },
      text: statement.text,
      config: { [LOCAL_TIME_ZONE.key]: timeZone },
      job: new FlinkJob(this.options),
    };
    if (role === "query") {
      return runQuery(submission, isStream ? { bounded: !insight.needsStream, query: insight.query } : null);
    }
    let result: Outcome = null;
    if (role === "other") result = await runOther(submission);
    else if (job.detached) result = await startInsert(submission);
    else await runInsert(submission, isStream, savepointFolder(settings));
    insight.apply();
    return { result };
  }

  private configure(statement: SetOption | ResetOption): Outcome {
    if (statement.kind === "reset") {
      const kept = Object.entries(this.settings).filter(([key]) => statement.key !== null && key !== statement.key);
      this.settings = { ...this.options.settings, ...Object.fromEntries(kept) };
      return null;
    }
    if (statement.property === null) return listSettings(this.settings);
    const { key, value, position } = statement.property;
    try {
      checkForFlink(resolveVariables({ [key]: value }, ownVariables));
      this.settings = { ...this.settings, [key]: value };
    } catch (error) {
      throw error instanceof SqlError ? new SqlError(error.message, position) : error;
    }
    return null;
  }

  /** Brings the gateway's session up to date by SET and RESET. */
  private async send(wanted: Settings, signal: AbortSignal): Promise<void> {
    for (const key of this.sent.keys()) {
      if (Object.hasOwn(wanted, key)) continue;
      await this.session.run(`RESET ${quoted(key)}`);
      this.sent.delete(key);
    }
    for (const [key, value] of Object.entries(wanted)) {
      throwIfCancelled(signal);
      if (this.sent.get(key) !== value) await this.session.run(`SET ${quoted(key)} = ${quoted(value)}`);
      this.sent.set(key, value);
    }
  }
}

async function* failingWith(batches: ResultSet["batches"], fail: (error: unknown) => never): AsyncGenerator<Batch> {
  try {
    yield* batches;
  } catch (error) {
    fail(error);
  }
}
