import type { Table } from "apache-arrow";
import { CancelledError, SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";
import { escapeControlsInLines } from "../common/printable.js";
import type { Batch } from "../data/batch.js";
import { ensureHeapRoom, FULL_SHARE_OF_ONE_VALUE, HeapError } from "../data/heap.js";
import { ROW_KIND_NAMES } from "../data/row-kind.js";
import type { Row } from "../data/row.js";
import { toRowValue } from "../data/to-row-value.js";
import { rowOf } from "../data/types.js";
import type { Settings } from "../options/option.js";
import type { RescalingPolicy } from "../runtime/autoscaler/policy.js";
import { changesOf, finalTable } from "./changelog.js";
import { type Parameter, parameterLiterals } from "./js-values.js";
import { type ResultSet, resultOfRows } from "./outcome.js";
import { openTarget } from "./open-target.js";

const ROWS_BETWEEN_CHECKS = 1024;
const ROWS_ADVICE =
  "`rows` keeps every row there as an object. `stream` gives them one by one, and `query` keeps them in Arrow buffers.";

export interface ConnectOptions {
  /** A job manager's address, or `flink+` and that of a Flink SQL Gateway. Without it, jobs run in this process. */
  readonly target?: string;
  /** The target's token. For a job manager it is by default the value of `WEIR_TOKEN`. */
  readonly token?: string;
  /** The authorities that may vouch for an `https` target, as PEM text. By default, those that Node trusts. */
  readonly ca?: string;
  /** The most slots (threads) that the connection's jobs may use together. */
  readonly slots?: number;
  /** Options by key, as SET takes them. RESET returns to these. */
  readonly options?: Readonly<Record<string, string | number | boolean>>;
  /** Chooses the parallelism of each stream as it runs. With a target, it is asked for as long as the connection is open. */
  readonly rescalingPolicy?: RescalingPolicy;
  /** Receives warnings, such as of an integer sum that wrapped. By default they go to `process.emitWarning`. */
  readonly onWarning?: (message: string) => void;
  /** Receives what streams say about their delivery guarantee and resuming. By default it goes to standard error. */
  readonly onNotice?: (message: string) => void;
}

export interface StatementOptions {
  /** One value for each `?`, in order. */
  readonly parameters?: readonly Parameter[];
  /** Aborting it ends the statement with a `CancelledError`. A streaming INSERT first takes a last checkpoint. */
  readonly signal?: AbortSignal;
  /** Starts over instead of resuming from checkpoints, as `--fresh` does. */
  readonly fresh?: boolean;
  /** With a target: returns once a streaming INSERT has started. Its result is then the job's id. */
  readonly detached?: boolean;
}

/** One row of a result: inserted, withdrawn before an update, given after one, or deleted. A batch only inserts. */
export interface Change {
  readonly kind: "+I" | "-U" | "+U" | "-D";
  readonly row: Row;
}

/**
 * Tables, options and the threads that run statements. Each method takes one statement or several, separated by
 * semicolons, and then either the parameters or options that may include them.
 */
export interface Connection {
  /** Runs statements for their effects. */
  execute(sql: string, options?: readonly Parameter[] | StatementOptions): Promise<void>;
  /** Gives the whole result of the last statement. For a stream, that is its final table. */
  query(sql: string, options?: readonly Parameter[] | StatementOptions): Promise<Table>;
  /** Gives the same as plain objects. Decimals are strings, so that no digit is lost. */
  rows(sql: string, options?: readonly Parameter[] | StatementOptions): Promise<Row[]>;
  /** Gives the rows of the last statement one by one. Nothing runs before the first is asked for. */
  stream(sql: string, options?: readonly Parameter[] | StatementOptions): AsyncIterableIterator<Change>;
  /**
   * Makes a temporary table whose rows one stream job takes from `rows`, as fast as it can handle them. `columns` is what
   * CREATE TABLE has in parentheses.
   */
  registerIterable(name: string, columns: string, rows: AsyncIterable<object>): Promise<void>;
  /**
   * Copies objects, an Arrow table or its IPC bytes into a temporary table, in place of any that has this name.
   * `columns` is what CREATE TABLE has in parentheses. Without it, the types are inferred.
   */
  registerTable(name: string, rows: readonly object[] | Table | Uint8Array, columns?: string): Promise<void>;
  /** Cancels what still runs, and frees the in-memory tables and the threads. */
  close(): Promise<void>;
}

/** Opens a connection to an engine in this process, or to `target`. */
export async function connect(given: ConnectOptions = {}): Promise<Connection> {
  checkKeys(
    given,
    ["target", "token", "ca", "slots", "options", "rescalingPolicy", "onWarning", "onNotice"],
    "connect",
  );
  const { slots, options = {}, onWarning = (message) => process.emitWarning(message, "WeirWarning") } = given;
  const { onNotice = (message) => void process.stderr.write(`${escapeControlsInLines(message)}\n`) } = given;
  if (slots !== undefined && !(Number.isSafeInteger(slots) && slots >= 1)) {
    throw new SqlError(`'slots' cannot be ${String(slots)}: expected a whole number of at least 1.`);
  }
  const settings: Settings = Object.fromEntries(Object.entries(options).map(([key, value]) => [key, String(value)]));
  const { target, token, ca, rescalingPolicy: policy } = given;
  if (typeof token === "string" && !/^[!-~]+$/.test(token))
    throw new SqlError("'token' must be ASCII characters without spaces.");
  if (policy !== undefined && typeof policy?.decide !== "function") {
    throw new SqlError("'rescalingPolicy' must be an object with a method 'decide'.");
  }
  for (const [key, value] of Object.entries({ target, token, ca })) {
    if (value === undefined) continue;
    if (typeof value !== "string") throw new SqlError(`'${key}' must be a string, not ${typeof value}.`);
    if (target === undefined) throw new SqlError(`'${key}' needs a 'target'.`);
  }
  const session = await openTarget({ target, token, ca, slots, settings, policy });

  async function lastResult(
    sql: string,
    { parameters = [], signal, fresh, detached }: StatementOptions,
  ): Promise<ResultSet> {
    if (typeof sql !== "string") throw new SqlError(`The SQL must be a string, not ${typeof sql}.`);
    if (detached && target === undefined) throw new SqlError("'detached' needs a 'target' for the job to run on.");
    let result: ResultSet | null = null;
    for (const statement of await session.prepare({ text: sql, fresh }, parameterLiterals(parameters))) {
      if (result !== null) await discard(result);
      result = await statement.execute({ signal, detached, observer: { onWarning, onNotice } });
    }
    return result ?? resultOfRows([], []);
  }

  async function finalResult(sql: string, options: StatementOptions, method: string): Promise<ResultSet> {
    const result = await lastResult(sql, options);
    if (result.stream?.bounded === false) {
      onNotice(
        `The input may never end, and \`${method}\` waits for the final table. Use \`stream\` to get rows as they come.`,
      );
    }
    return finalTable(result);
  }

  return {
    execute: async (sql, options) => discard(await lastResult(sql, statementOptions(options))),
    query: async (sql, options) => toTable(await finalResult(sql, statementOptions(options), "query")),
    async rows(sql, options) {
      const checked = statementOptions(options);
      const rows: Row[] = [];
      try {
        for await (const { row } of toChanges(await finalResult(sql, checked, "rows"), checked.signal)) {
          if (rows.push(row) % ROWS_BETWEEN_CHECKS === 0) ensureHeapRoom(ROWS_ADVICE);
        }
      } catch (error) {
        // Wide rows can fill the heap between two checks. If they have, the value that was refused is not to blame.
        if (error instanceof HeapError) ensureHeapRoom(ROWS_ADVICE, FULL_SHARE_OF_ONE_VALUE);
        throw error;
      }
      return rows;
    },
    async *stream(sql, options) {
      const checked = statementOptions(options);
      yield* toChanges(await lastResult(sql, checked), checked.signal);
    },
    registerIterable: (name, columns, rows) => session.registerIterable({ name, columns, rows }),
    async registerTable(name, rows, columns) {
      const { toTableData } = await import("./tables/to-table-data.js");
      await session.registerTable(await toTableData(name, rows, columns));
    },
    close: () => session.close(),
  };
}

function statementOptions(options: readonly Parameter[] | StatementOptions = {}): StatementOptions {
  if (Array.isArray(options)) return { parameters: options };
  checkKeys(options, ["parameters", "signal", "fresh", "detached"], "a statement");
  return options as StatementOptions;
}

function checkKeys(options: unknown, known: readonly string[], owner: string): void {
  if (typeof options !== "object" || options === null || options instanceof Date || options instanceof AbortSignal) {
    throw new SqlError(`The options for ${owner} must be an object with some of: ${known.join(", ")}.`);
  }
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  throw new SqlError(
    `Unknown option '${unknown}' for ${owner}.${didYouMean(unknown, known) || ` There are: ${known.join(", ")}.`}`,
  );
}

/** A stream has run only once its rows have been read. */
async function discard(result: ResultSet): Promise<void> {
  try {
    if (result.stream !== undefined) for await (const batch of result.batches) void batch;
  } finally {
    result.release();
  }
}

async function toTable(result: ResultSet): Promise<Table> {
  try {
    const { toArrowTable } = await import("../connectors/formats/arrow/to-arrow.js");
    const batches: Batch[] = [];
    for await (const batch of result.batches) batches.push(batch);
    return toArrowTable(result.columns, batches);
  } finally {
    result.release();
  }
}

async function* toChanges(result: ResultSet, signal: AbortSignal | undefined): AsyncGenerator<Change> {
  const rowType = rowOf(result.columns);
  try {
    for await (const batch of result.batches) {
      for (const { kind, values } of changesOf(batch, result)) {
        if (signal?.aborted) throw new CancelledError();
        yield { kind: ROW_KIND_NAMES[kind], row: toRowValue(values, rowType) as Row };
      }
    }
  } finally {
    result.release();
  }
}
