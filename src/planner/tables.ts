import type { ConnectorTable } from "../connectors/connector.js";
import type { Query } from "./plan.js";
import { nodesOf } from "./tree.js";

const keys = new WeakMap<ConnectorTable, string>();

/** Equal for two scans of one table, unless hints make them differ. It holds options, so it is never shown. */
export function tableKey(table: ConnectorTable): string {
  const key = keys.get(table) ?? JSON.stringify(table);
  keys.set(table, key);
  return key;
}

/** The distinct tables that the query reads. */
export function tablesOf(query: Pick<Query, "plan">): ConnectorTable[] {
  return distinctTables(nodesOf(query.plan).flatMap((node) => (node.kind === "scan" ? [node.table] : [])));
}

export function distinctTables(tables: readonly ConnectorTable[]): ConnectorTable[] {
  return [...new Map(tables.map((table) => [tableKey(table), table])).values()];
}
