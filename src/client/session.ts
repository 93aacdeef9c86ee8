import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { CancelledError, SqlError, WeirError } from "../common/errors.js";
import type { PlanningContext } from "../connectors/connector.js";
import type { Literal } from "../expr/expr.js";
import type { Settings } from "../options/option.js";
import type { Lease } from "../data/memory.js";
import { DML_SYNC } from "../options/session-options.js";
import { conceal, ownVariables, type Variables } from "../options/variables.js";
import type { RescalingPolicy } from "../runtime/autoscaler/policy.js";
import { concealReport } from "../runtime/cluster/conceal-report.js";
import { EmbeddedCluster } from "../runtime/cluster/embedded-cluster.js";
import { Catalog } from "../sql/catalog/catalog.js";
import { type ParsedStatement, parseScript } from "../sql/parser/script.js";
import { executeStatement, type StatementContext } from "./execute-statement.js";
import type { HostOptions, LocalStatement, SharedCluster } from "./hosting.js";
import { throwIfCancelled } from "../common/abort.js";
import { type JobObserver } from "./job.js";
import type { BackgroundJobs } from "./jobs/background-jobs.js";
import type { JobList } from "./jobs/job-list.js";
import type { Outcome } from "./outcome.js";
import type { IterableTable } from "./register-iterable.js";
import type { ScriptStatement } from "./resume/statement-ids.js";
import { locateError, type Script } from "./script.js";
import { ScriptRun } from "./script-run.js";
import { SessionSettings } from "./settings.js";
import type { StoredCatalog } from "./stored-catalog/stored-catalog.js";
import type { TableData } from "./tables/table-data.js";
import type { Target } from "./target.js";

export interface SessionOptions {
  readonly slots?: number;
  /** The options to start with, to which RESET returns. */
  readonly settings?: Settings;
  /** Where relative paths start. By default, the working directory at the time of each statement. */
  readonly directory?: string;
  /** What `table.local-time-zone` is by default, if not this system's zone. */
  readonly timeZone?: string;
  /** A cluster that outlives the session. Without it, the session has one of its own in this process. */
  readonly shared?: SharedCluster;
  /** Answers for the streams whose `job.autoscaler.policy` is `client`. */
  readonly policy?: RescalingPolicy;
  /** What `${env:NAME}` may read, if not what the cluster offers. */
  readonly variables?: Variables;
  /** The shared cluster's jobs. Whoever gives them also takes over the statements that run in the background. */
  readonly jobs?: JobList;
  readonly store?: StoredCatalog;
}

type PlaceInScript = Pick<StatementContext, "openLog" | "precedesInsert" | "isInBackground"> &
  Pick<Script, "directory">;

/** A catalog, options and a cluster: what the API, the command line and the shell all run statements in. */
export class Session implements Target {
  private readonly catalog: Catalog;
  private readonly settings: SessionSettings;
  private readonly engine: SharedCluster;
  private readonly embedded: EmbeddedCluster | undefined;
  private readonly connectorState = new Map<string, unknown>();
  private readonly tableMemory: Lease;
  private readonly running = new Map<AbortController, Promise<unknown>>();
  /** Statements that define things take turns, as each relies on the catalog staying as it was when it was bound. */
  private lastDefinition: Promise<unknown> = Promise.resolve();
  /** Those that have begun and not ended. */
  private readonly scripts = new Set<ScriptRun>();
  /** The statements of every script that could resume. */
  private readonly statementIds = new Set<string>();
  private readonly closer = new AbortController();
  private background: BackgroundJobs | undefined;
  private closing: Promise<void> | undefined;

  constructor(private readonly options: SessionOptions = {}) {
    const variables = options.variables ?? options.shared?.variables ?? ownVariables;
    this.settings = new SessionSettings(options.settings ?? {}, options.timeZone, variables);
    this.catalog = options.store?.catalog ?? new Catalog();
    if (options.shared === undefined) {
      const cluster = (this.embedded = new EmbeddedCluster({ slots: options.slots }));
      const cores = Math.min(availableParallelism(), options.slots ?? Infinity);
      this.engine = { cluster, memory: cluster.memory, variables, cores: () => ({ batch: cores, stream: cores }) };
    } else {
      this.engine = options.shared;
    }
    this.tableMemory = this.engine.memory.lease();
    setMaxListeners(0, this.closer.signal);
  }

  /** Parses the whole script, so that none of it runs if any of it is malformed. Each `?` takes the next parameter. */
  prepare(script: Script, parameters: readonly Literal[] = []): LocalStatement[] {
    let statements: ScriptStatement[];
    try {
      const parsed = [...parseScript(script.text)];
      checkParameterCount(parsed, parameters.length);
      const unused = [...parameters];
      statements = parsed.map((each) => ({ parsed: each, parameters: unused.splice(0, each.parameters.length) }));
    } catch (error) {
      throw locateError(error, script);
    }
    const run = new ScriptRun(statements, this.statementIds, script.fresh ?? false);
    const end = async (reachedEnd: boolean): Promise<void> => {
      if (await run.end(reachedEnd)) this.scripts.delete(run);
    };
    const fail = async (error: unknown): Promise<never> => {
      await end(false);
      throw locateError(error, script);
    };
    const lastInsert = statements.findLastIndex(isInsert);
    return statements.map((statement, index) => {
      const execute = async (options: HostOptions, isInBackground: boolean): Promise<Outcome> => {
        this.scripts.add(run);
        const place = {
          openLog: () => run.openLog(index),
          precedesInsert: index < lastInsert && !options.detached,
          isInBackground,
          directory: script.directory,
        };
        const result = await run.holdFor(this.start(statement, place, options)).catch(fail);
        if (run.isOver || index === statements.length - 1) await end(index === statements.length - 1);
        return result && { ...result, batches: this.whileWanted(result.batches, options.signal, fail) };
      };
      return {
        source: statement,
        abandonScript: () => end(false),
        runsInBackground: () => this.runsInBackground(statement),
        execute: (options) =>
          this.embedded !== undefined && this.runsInBackground(statement)
            ? this.backgroundJobs().then((jobs) => jobs.start((own) => execute(own, true), options))
            : execute(options, this.runsInBackground(statement)),
      };
    });
  }

  async registerIterable(table: IterableTable): Promise<void> {
    const { createIterableTable } = await import("./register-iterable.js");
    await createIterableTable(table, this.catalog, this.planningContext(), async (text) => {
      const statements = this.prepare({ text });
      if (statements.length === 1) await statements[0].execute({});
    });
  }

  async endJobs(signal: AbortSignal): Promise<void> {
    await this.background?.end(signal);
  }

  async registerTable(table: TableData): Promise<void> {
    const { createTableOf } = await import("./tables/create-table.js");
    await createTableOf(table, this.catalog, this.planningContext(), (text) => this.prepare({ text })[0].execute({}));
  }

  /** Cancels the running statements, and waits until they have cleaned up. */
  close(): Promise<void> {
    return (this.closing ??= (async () => {
      this.closer.abort();
      for (const controller of this.running.keys()) controller.abort();
      await Promise.allSettled(this.running.values());
      await Promise.allSettled([...this.scripts].map((script) => script.end(false)));
      await this.embedded?.close();
      this.connectorState.clear();
      this.tableMemory.release();
    })());
  }

  /** A host with neither way to keep a job waits for it. */
  private runsInBackground(statement: ScriptStatement): boolean {
    const canKeepJob = this.embedded !== undefined || this.options.jobs !== undefined;
    return canKeepJob && isInsert(statement) && !DML_SYNC.read(this.settings.current);
  }

  private async backgroundJobs(): Promise<BackgroundJobs> {
    const { BackgroundJobs } = await import("./jobs/background-jobs.js");
    return (this.background ??= new BackgroundJobs(this.engine.cluster));
  }

  private start(statement: ScriptStatement, place: PlaceInScript, options: HostOptions): Promise<Outcome> {
    const { signal } = options;
    if (this.closing !== undefined) return Promise.reject(new WeirError("The connection is closed."));
    if (signal?.aborted) return Promise.reject(new CancelledError());
    const controller = new AbortController();
    const cancel = (): void => controller.abort();
    signal?.addEventListener("abort", cancel);
    const execute = (): Promise<Outcome> => this.execute(statement, place, options, controller.signal);
    const isJob = ["query", "insert", "statement-set"].includes(statement.parsed.statement.kind);
    if (isJob) this.embedded?.warmUp();
    const outcome = isJob ? execute() : this.inTurn(execute, controller.signal);
    const forget = (): void => {
      this.running.delete(controller);
      signal?.removeEventListener("abort", cancel);
    };
    // The job of a streaming query runs on while its rows are read.
    this.running.set(controller, outcome.then((result) => result?.stream?.ended).then(forget, forget));
    return outcome;
  }

  private inTurn(execute: () => Promise<Outcome>, signal: AbortSignal): Promise<Outcome> {
    const before = this.lastDefinition;
    const cancelled = new Promise((resolve) => signal.addEventListener("abort", resolve));
    const outcome = Promise.race([before, cancelled]).then(execute);
    this.lastDefinition = Promise.allSettled([before, outcome]).then(() => undefined);
    return outcome;
  }

  private async execute(
    { parsed, parameters }: ScriptStatement,
    { directory, ...place }: PlaceInScript,
    { observer = {}, cluster = this.engine.cluster, replay, onEffect }: HostOptions,
    signal: AbortSignal,
  ): Promise<Outcome> {
    throwIfCancelled(signal);
    const { catalog, settings } = this;
    this.options.store?.refresh();
    const planning = this.planningContext(directory);
    const context = {
      catalog,
      settings,
      cluster,
      cores: this.engine.cores(),
      store: this.options.store,
      jobs: this.options.jobs ?? (() => this.background?.list() ?? []),
      leadership: this.engine.leadership,
      policy: this.options.policy,
      replay,
      onEffect,
      planning,
      signal,
      closing: this.closer.signal,
      ...place,
      observer: discreet(observer),
    };
    return await executeStatement(parsed, parameters, context);
  }

  /** Stops a result that is still being read when its statement is cancelled or the session is closed. */
  private async *whileWanted<T>(
    items: AsyncIterable<T> | Iterable<T>,
    signal: AbortSignal | undefined,
    fail: (error: unknown) => Promise<never>,
  ): AsyncGenerator<T> {
    const check = (): void => {
      if (signal?.aborted || this.closing !== undefined) throw new CancelledError();
    };
    try {
      check();
      for await (const item of items) {
        yield item;
        check();
      }
    } catch (error) {
      await fail(error);
    }
  }

  private planningContext(directory = this.options.directory ?? process.cwd()): PlanningContext {
    return {
      settings: this.settings.current,
      timeZone: this.settings.timeZone,
      startMs: Date.now(),
      directory,
      memory: { lease: () => this.tableMemory.part() },
      connectionState: <T>(key: string, create: () => T): T => {
        if (!this.connectorState.has(key)) this.connectorState.set(key, create());
        return this.connectorState.get(key) as T;
      },
    };
  }
}

function isInsert({ parsed }: ScriptStatement): boolean {
  return ["insert", "statement-set"].includes(parsed.statement.kind);
}

function checkParameterCount(statements: readonly ParsedStatement[], given: number): void {
  const marks = statements.flatMap(({ parameters }) => parameters);
  if (marks.length === given) return;
  throw new SqlError(`Expected one parameter for each '?' (${marks.length}), but got ${given}.`, marks[given]);
}

/** Conceals the values of variables, and warns once: the binder, the planner and the tasks may all say the same. */
function discreet(observer: JobObserver): JobObserver {
  const given = new Set<string>();
  return {
    ...observer,
    onEnd: (report) => observer.onEnd?.(concealReport(report)),
    onNotice: (message) => observer.onNotice?.(conceal(message)),
    onWarning(message) {
      if (!given.has(message)) observer.onWarning?.(conceal(message));
      given.add(message);
    },
  };
}
