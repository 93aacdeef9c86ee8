import type { Json } from "../../../common/json.js";
import type { ConnectorTable, PlanningContext, ScanRequest, TableSource } from "../../connector.js";
import type { StreamNeed, StreamSource } from "../../stream-connector.js";
import { CONNECTOR } from "../../table-options.js";
import { withClient } from "../protocol/client.js";
import { type ClientSettings, clientSettingsOf } from "../protocol/settings.js";
import { BOUND } from "../kafka-options.js";
import { type KafkaTable, kafkaTableOf } from "../kafka-table.js";
import { isBounded, planSplits, type Split } from "./plan-splits.js";

export interface ReadSpec {
  readonly table: ConnectorTable;
  readonly client: ClientSettings;
  /** Positions in the table. */
  readonly columns: readonly number[];
  /** Those of a stream. A batch's are handed out one by one. */
  readonly splits: readonly Split[];
}

interface Planned {
  readonly splits: readonly Split[];
  readonly messages: number;
  scan(request: Pick<ScanRequest, "columns">, splits: readonly Split[]): { connector: string; spec: Json };
}

export async function streamSource(table: ConnectorTable, context: PlanningContext): Promise<StreamSource> {
  const kafka = await kafkaTableOf(table, "read");
  const { subscription, changelog } = kafka;
  const planned = await plan(table, kafka, context);
  return {
    bounded: isBounded(table.options),
    changelog,
    keyColumns: kafka.key?.columns,
    identity:
      "topics" in subscription
        ? { topic: subscription.topics.toSorted().join(";") }
        : { "topic-pattern": subscription.pattern },
    scan: (request) => ({
      ...planned.scan(request, planned.splits),
      usefulReaders: Math.max(1, planned.splits.length),
      replayable: true,
    }),
  };
}

export async function streamNeed(table: ConnectorTable): Promise<StreamNeed | undefined> {
  if ((await kafkaTableOf(table, "read")).changelog !== "insert-only") return { reason: "it holds updates" };
  if (isBounded(table.options)) return undefined;
  return { reason: "it never ends", remedy: `set its '${BOUND.mode.key}' to 'latest-offset'` };
}

export async function source(table: ConnectorTable, context: PlanningContext): Promise<TableSource> {
  const kafka = await kafkaTableOf(table, "read");
  const planned = await plan(table, kafka, context);
  return {
    statistics: { rows: planned.messages, columns: table.columns.map(() => ({})) },
    scan: (request) => ({ ...planned.scan(request, []), splits: planned.splits }),
  };
}

async function plan(table: ConnectorTable, kafka: KafkaTable, { directory }: PlanningContext): Promise<Planned> {
  const client = await clientSettingsOf(table.options, directory);
  return {
    ...(await withClient(client, (connected) => planSplits(connected, kafka))),
    scan(request, splits) {
      const spec: ReadSpec = { table, client, columns: request.columns.map(({ index }) => index), splits };
      return { connector: CONNECTOR.read(table.options), spec: spec as unknown as Json };
    },
  };
}
