import { SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";
import { checkSettings, type Settings } from "../options/option.js";
import type { Connector, ConnectorTable, Overwrite, PlanningContext, TableSink, TableSource } from "./connector.js";
import type { StreamConnector, StreamSink, StreamSource } from "./stream-connector.js";
import { CONNECTOR, TABLE_OPTIONS } from "./table-options.js";

const CONNECTORS = new Map<string, () => Promise<{ connector: Connector & StreamConnector }>>([
  ["blackhole", () => import("./blackhole/blackhole-connector.js")],
  ["datagen", () => import("./datagen/datagen-connector.js")],
  ["filesystem", () => import("./filesystem/filesystem-connector.js")],
  ["iterable", () => import("./iterable/iterable-connector.js")],
  ["kafka", () => import("./kafka/kafka-connector.js")],
  ["memory", () => import("./memory/memory-connector.js")],
  ["print", () => import("./print/print-connector.js")],
  ["upsert-kafka", () => import("./kafka/kafka-connector.js")],
]);

export const CONNECTOR_NAMES: readonly string[] = [...CONNECTORS.keys()];

export async function loadConnector(name: string): Promise<Connector & StreamConnector> {
  const load = CONNECTORS.get(name);
  if (load !== undefined) return (await load()).connector;
  const hint = didYouMean(name, CONNECTOR_NAMES) || ` There are: ${CONNECTOR_NAMES.join(", ")}.`;
  throw new SqlError(`Unknown connector '${name}'.${hint}`);
}

export async function openSource(table: ConnectorTable, context: PlanningContext): Promise<TableSource> {
  const connector = await checkedConnector(table);
  const need = await connector.streamNeed?.(table);
  if (need !== undefined) {
    const fix = `SET 'execution.runtime-mode' = 'streaming'${need.remedy === undefined ? "" : `, or ${need.remedy}`}`;
    throw new SqlError(`Table ${table.name} cannot be read in batch mode: ${need.reason}. ${fix}.`);
  }
  if (connector.source === undefined) throw unsupported(table, "read");
  return connector.source(table, context);
}

/** Whether the table can only be read as a stream, since it is unbounded or a changelog. Looks at its options alone. */
export async function needsStream(table: ConnectorTable): Promise<boolean> {
  return (await (await checkedConnector(table)).streamNeed?.(table)) !== undefined;
}

export async function openStreamSource(table: ConnectorTable, context: PlanningContext): Promise<StreamSource> {
  const connector = await checkedConnector(table);
  if (connector.streamSource === undefined) throw unsupported(table, "read");
  return connector.streamSource(table, context);
}

export async function openStreamSink(table: ConnectorTable, context: PlanningContext): Promise<StreamSink> {
  const connector = await checkedConnector(table);
  if (connector.streamSink === undefined) throw unsupported(table, "written");
  return connector.streamSink(table, context);
}

export async function openSink(
  table: ConnectorTable,
  context: PlanningContext,
  overwrite: Overwrite,
): Promise<TableSink> {
  const connector = await checkedConnector(table);
  if (connector.sink === undefined) throw unsupported(table, "written");
  return connector.sink(table, context, overwrite);
}

/** Frees an in-memory table. Files stay where they are, and a table with wrong options can still be dropped. */
export async function dropTable(table: ConnectorTable, context: PlanningContext): Promise<void> {
  const loaded = await CONNECTORS.get(CONNECTOR.read(table.options))?.();
  loaded?.connector.drop?.(table, context);
}

/** The table that `FROM 'path'` stands for. */
export async function inferFileTable(
  path: string,
  context: PlanningContext,
  hinted: Settings = {},
  warn: (message: string) => void = () => undefined,
): Promise<ConnectorTable> {
  const { inferTable } = await import("./filesystem/infer-table.js");
  return inferTable(path, context, hinted, { warn });
}

async function checkedConnector(table: ConnectorTable): Promise<Connector & StreamConnector> {
  const name = CONNECTOR.read(table.options);
  const connector = await loadConnector(name);
  const owner = Object.hasOwn(table.options, CONNECTOR.key) ? `the ${name} connector` : "a table without 'connector'";
  checkSettings(table.options, [...TABLE_OPTIONS, ...((await connector.options?.(table)) ?? [])], owner);
  return connector;
}

function unsupported(table: ConnectorTable, action: string): SqlError {
  return new SqlError(`Table ${table.name} cannot be ${action}: its connector is '${CONNECTOR.read(table.options)}'.`);
}
