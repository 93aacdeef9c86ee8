import type { ConnectorTable } from "../connectors/connector.js";
import type { Settings } from "../options/option.js";
import { PIPELINE_NAME } from "../options/planner-options.js";
import type { BoundInsert } from "../sql/bound-statement.js";

/** What checkpoints are filed under, so it must never change. Reordering a STATEMENT SET leaves it as it is. */
export function jobName(inserts: readonly BoundInsert[], settings: Settings): string {
  return PIPELINE_NAME.read(settings) ?? [...new Set(inserts.map(({ sink }) => shortName(sink)))].sort().join("+");
}

export function shortName({ name }: ConnectorTable): string {
  return name.replace(/^default_catalog\.(default_database\.)?/, "");
}
