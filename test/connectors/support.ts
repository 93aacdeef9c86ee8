import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { onTestFinished } from "vitest";
import type { ConnectorTable, Overwrite, PlanningContext, SlotContext } from "../../src/connectors/connector.js";
import type { DataFile } from "../../src/connectors/formats/format.js";
import { loadFormat } from "../../src/connectors/formats/formats.js";
import { allFields } from "../../src/connectors/formats/sample.js";
import { loadConnector, openSink, openSource } from "../../src/connectors/registry.js";
import type { Batch } from "../../src/data/batch.js";
import { batchOf } from "../../src/data/builders.js";
import { MemoryPool } from "../../src/data/memory.js";
import { readRows } from "../../src/data/read.js";
import type { Field, SqlType } from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import type { ColumnRef, Expr } from "../../src/expr/expr.js";
import { temporaryDirectory } from "../support/sessions.js";

export const fieldsOf = (types: Record<string, SqlType>): Field[] =>
  Object.entries(types).map(([name, type]) => ({ name, type }));

export const typesOf = (fields: readonly Field[]) => fields.map(({ type }) => type);

export function tableOf(fields: Field[], options = {}, partitionKeys: string[] = []): ConnectorTable {
  return { name: "t", columns: fields.map((field) => ({ ...field, nullable: true })), options, partitionKeys };
}

export function planningContext(directory = temporaryDirectory()): PlanningContext {
  const state = new Map<string, unknown>();
  return {
    directory,
    settings: {},
    timeZone: "UTC",
    startMs: 0,
    memory: new MemoryPool(),
    connectionState: <T>(key: string, create: () => T) => state.set(key, state.get(key) ?? create()).get(key) as T,
  };
}

export function slotContext(overrides: Partial<SlotContext> = {}): SlotContext {
  const base = { timeZone: "UTC", startMs: 0, subtask: 0, parallelism: 1, attempt: 0 };
  return { ...base, warn: () => undefined, handle: () => undefined, ...overrides };
}

export function dataFile(path: string, content?: string | Uint8Array): DataFile {
  mkdirSync(dirname(path), { recursive: true });
  if (content !== undefined) writeFileSync(path, content);
  return { path, size: statSync(path).size, modifiedMs: 0 };
}

/** Every file below a folder, hidden ones too. */
export function filesIn(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true }) as string[];
  return paths.filter((path) => statSync(join(folder, path)).isFile()).sort();
}

/** Reads a file as the ranges between `cuts`. */
export async function readFile(format: string, file: DataFile, fields: Field[], options = {}, cuts: number[] = []) {
  const schema = { fields, options, inferred: false };
  const read = (await loadFormat(format)).reader(schema, allFields(fields), slotContext());
  const edges = [...new Set([0, ...cuts, file.size])].sort((a, b) => a - b);
  const rows: Value[][] = [];
  for (let at = 1; at < edges.length; at++) {
    for await (const batch of read({ file, start: edges[at - 1], end: edges[at] })) {
      for (const row of readRows(batch, typesOf(fields))) rows.push(row);
    }
  }
  return rows;
}

export async function writeFile(format: string, path: string, fields: Field[], rows: Value[][], options = {}) {
  const encoder = (await loadFormat(format)).encoder({ fields, options, inferred: false });
  return dataFile(path, Buffer.concat([...encoder.encode(batchOf(typesOf(fields), rows)), ...encoder.finish()]));
}

/** One statement's write, with a subtask for each list of rows. */
export async function insert(
  table: ConnectorTable,
  context: PlanningContext,
  subtasks: Value[][][],
  overwrite: Overwrite = null,
) {
  const sink = await openSink(table, context, overwrite);
  await sink.begin?.();
  const connector = await loadConnector(sink.connector);
  const prepared = [];
  for (const [subtask, rows] of subtasks.entries()) {
    const writer = await connector.write!(sink.spec, slotContext({ subtask, parallelism: subtasks.length }));
    await writer.write(batchOf(typesOf(table.columns), rows));
    prepared.push(structuredClone(await writer.prepare()));
  }
  await sink.commit(prepared);
  await sink.cleanUp();
}

/** Plans a scan of every column. Its batches are only read when they are asked for. */
export async function planScan(
  table: ConnectorTable,
  context: PlanningContext,
  filtersOf: (columns: ColumnRef[]) => Expr[] = () => [],
  wantedSplits = 1,
) {
  const { columns } = allFields(table.columns);
  const source = await openSource(table, context);
  const plan = source.scan({ columns, filters: filtersOf(columns.map(({ output }) => output)), wantedSplits });
  const { spec, splits, handles } = {
    ...JSON.parse(JSON.stringify({ ...plan, handles: {} })),
    handles: structuredClone(plan.handles),
  };
  const connector = await loadConnector(plan.connector);
  const read = (part = splits) => connector.read!(spec, part, slotContext({ handle: (name) => handles![name] }));
  const batches = async () => {
    const all: Batch[] = [];
    for (const split of splits) for await (const batch of read([split])) all.push(batch);
    return all;
  };
  const rows = async () => (await batches()).flatMap((batch) => readRows(batch, typesOf(table.columns)));
  return { statistics: source.statistics, splits: plan.splits, read, batches, rows };
}

export async function openDuckDb() {
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const connection = await instance.connect();
  onTestFinished(() => {
    connection.closeSync();
    instance.closeSync();
  });
  return async (sql: string) => (await connection.runAndReadAll(sql)).getRowsJson();
}
