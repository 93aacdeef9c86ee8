import { SqlError } from "../common/errors.js";
import { didYouMean } from "../common/nearest.js";
import { checkSettings, type Settings } from "../options/option.js";
import type { Connector, ConnectorTable, Overwrite, PlanningContext, TableSink, TableSource } from "./connector.js";
import { CONNECTOR, TABLE_OPTIONS } from "./table-options.js";

const CONNECTORS = new Map<string, () => Promise<{ connector: Connector }>>([
  ["blackhole", () => import("./blackhole/blackhole-connector.js")],
  ["filesystem", () => import("./filesystem/filesystem-connector.js")],
  ["memory", () => import("./memory/memory-connector.js")],
  ["print", () => import("./print/print-connector.js")],
]);

export async function loadConnector(name: string): Promise<Connector> {
  const load = CONNECTORS.get(name);
  if (load !== undefined) return (await load()).connector;
  const names = [...CONNECTORS.keys()];
  throw new SqlError(`Unknown connector '${name}'.${didYouMean(name, names) || ` There are: ${names.join(", ")}.`}`);
}

export async function openSource(table: ConnectorTable, context: PlanningContext): Promise<TableSource> {
  const connector = await checkedConnector(table);
  if (connector.source === undefined) throw unsupported(table, "read");
  return connector.source(table, context);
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
): Promise<ConnectorTable> {
  const { inferTable } = await import("./filesystem/infer-table.js");
  return inferTable(path, context, hinted);
}

async function checkedConnector(table: ConnectorTable): Promise<Connector> {
  const name = CONNECTOR.read(table.options);
  const connector = await loadConnector(name);
  const owner = Object.hasOwn(table.options, CONNECTOR.key) ? `the ${name} connector` : "a table without 'connector'";
  checkSettings(table.options, [...TABLE_OPTIONS, ...((await connector.options?.(table)) ?? [])], owner);
  return connector;
}

function unsupported(table: ConnectorTable, action: string): SqlError {
  return new SqlError(`Table ${table.name} cannot be ${action}: its connector is '${CONNECTOR.read(table.options)}'.`);
}
