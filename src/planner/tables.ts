import type { ConnectorTable } from "../connectors/connector.js";

const keys = new WeakMap<ConnectorTable, string>();

/** Equal for two scans of one table, unless hints make them differ. It holds options, so it is never shown. */
export function tableKey(table: ConnectorTable): string {
  const key = keys.get(table) ?? JSON.stringify(table);
  keys.set(table, key);
  return key;
}
