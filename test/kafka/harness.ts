import { randomUUID } from "node:crypto";
import { onTestFinished, vi } from "vitest";
import { connector } from "../../src/connectors/kafka/kafka-connector.js";
import { batchOf } from "../../src/data/builders.js";
import { readRows } from "../../src/data/read.js";
import { STRING, TINYINT } from "../../src/data/types.js";
import { openSession, runSql } from "../support/sessions.js";

export const PLANNING = { settings: {}, directory: ".", timeZone: "UTC", startMs: 0 };
export const EXACTLY_ONCE = { "sink.delivery-guarantee": "exactly-once" };
export const BOUNDED = { "scan.bounded.mode": "latest-offset" };

export const until = (check) => vi.waitFor(check, { timeout: 90_000, interval: 20 });

export function optionsFor(kafka, topic, more = {}) {
  const format = "value.format" in more ? {} : { format: "raw" };
  return {
    connector: "kafka",
    ...(topic && { topic }),
    "properties.bootstrap.servers": kafka.brokers,
    ...format,
    ...more,
  };
}

export function withClause(kafka, topic, more = {}) {
  const pairs = Object.entries(optionsFor(kafka, topic, more)).map(([key, value]) => `'${key}' = '${value}'`);
  return `WITH (${pairs.join(", ")})`;
}

/** The sorted rows of a script's last statement. */
export async function rowsOf(script, settings = {}) {
  return (await runSql(openSession({ settings }), script)).rows.map((row) => row.join(" | ")).sort();
}

/** By default, its one column is the text of each message. */
export function tableOf(kafka, topic, more = {}, columns = [{ name: "v", type: STRING }]) {
  return { name: "t", columns, partitionKeys: [], options: optionsFor(kafka, topic, more) };
}

function contextOf(more) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const warnings = [];
  const counts = {};
  const count = (name, amount) => (counts[name] = (counts[name] ?? 0) + amount);
  const warn = (message) => warnings.push(message);
  return {
    ...PLANNING,
    subtask: 0,
    parallelism: 1,
    attempt: 0,
    signal: stop.signal,
    warnings,
    counts,
    warn,
    count,
    ...more,
  };
}

/** Plans a stream source and starts one reader, which the test pulls from as a task would. */
export async function openReader(table, more = {}) {
  const source = await connector.streamSource(table, PLANNING);
  const { spec } = source.scan({ columns: table.columns.map((_, index) => ({ index })), filters: [] });
  const context = contextOf({ restored: null, ...more });
  const reader = connector.readStream(JSON.parse(JSON.stringify(spec)), context);
  const events = reader.events[Symbol.asyncIterator]();
  const types = [...table.columns.map(({ type }) => type), ...(source.changelog === "insert-only" ? [] : [TINYINT])];
  const seen = { rows: [], events: [], positions: new Map(), ended: false };
  return Object.assign(seen, {
    ...context,
    reader,
    /** Reads until the condition holds or the source ends, and gives the first column of all rows so far. */
    async readUntil(done: (event) => boolean = () => false) {
      while (!done(seen.events.at(-1)) && !seen.ended) {
        const { value: event, done: ended } = await events.next();
        if ((seen.ended = ended)) break;
        seen.events.push(event);
        for (const [split, position] of event.positions ?? []) seen.positions.set(split, position);
        if (event.position) seen.positions.set(event.split, event.position);
        if (event.batch) for (const row of readRows(event.batch, types)) seen.rows.push(row);
      }
      return seen.rows.map(([first]) => first);
    },
    take: (count) => seen.readUntil(() => seen.rows.length >= count),
    /** As a checkpoint would hold them. */
    stored: () => new Map(JSON.parse(JSON.stringify([...seen.positions]))),
  });
}

export async function readAll(kafka, topic, more = {}) {
  return (await openReader(tableOf(kafka, topic, { ...BOUNDED, ...more }))).readUntil();
}

/** Plans a stream sink, whose writers take rows as arrays, or as bare values for one column. */
export async function openSink(table, planning = {}) {
  const sink = await connector.streamSink(table, { ...PLANNING, ...planning });
  onTestFinished(() => sink.close());
  const job = randomUUID();
  const types = [...table.columns.map(({ type }) => type), ...(sink.accepts === "insert-only" ? [] : [TINYINT])];
  const writer = async (subtask = 0, attempt = 0) => {
    const id = { job, attempt, subtask };
    const context = contextOf({ subtask, writer: id });
    const inner = await connector.writeStream(JSON.parse(JSON.stringify(sink.spec)), context);
    const write = (rows) =>
      inner.write(
        batchOf(
          types,
          rows.map((row) => (Array.isArray(row) ? row : [row])),
        ),
      );
    const prepare = async (rows = []) => (await write(rows), JSON.parse(JSON.stringify(await inner.prepare())));
    return { id, write, prepare, close: () => inner.close(), warnings: context.warnings };
  };
  return { ...sink, job, writer };
}

export const numbered = (count, prefix = "m") => Array.from({ length: count }, (_, at) => `${prefix}${at}`);
export const valuesOf = (messages) => messages.map(({ value }) => value);
