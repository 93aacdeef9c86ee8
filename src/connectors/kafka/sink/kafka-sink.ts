import { randomUUID } from "node:crypto";
import { SqlError } from "../../../common/errors.js";
import type { Json } from "../../../common/json.js";
import { checkpointing } from "../../../options/runtime-options.js";
import type { ConnectorTable, Overwrite, PlanningContext, TableSink } from "../../connector.js";
import type { StreamSink } from "../../stream-connector.js";
import { CONNECTOR } from "../../table-options.js";
import { IMPATIENT, KafkaClient, patientFor, withClient } from "../protocol/client.js";
import { metadata } from "../protocol/requests.js";
import { clientSettingsOf, TRANSACTION_TIMEOUT } from "../protocol/settings.js";
import { requirePartitions } from "../protocol/topics.js";
import { BUFFER_INTERVAL, BUFFER_ROWS, GUARANTEE, ID_PREFIX, SEMANTIC } from "../kafka-options.js";
import { kafkaTableOf, soleTopic } from "../kafka-table.js";
import { type Prepared, seriesOf, type WriteSpec } from "./kafka-writer.js";
import { abortOpen, abortSeries, claimProducerId, commitTransactions, type Transaction } from "./transactions.js";

export async function streamSink(table: ConnectorTable, context: PlanningContext): Promise<StreamSink> {
  const { spec, accepts, guarantee, keyColumns } = await plan(table, context);
  const { idPrefix, client: settings } = spec;
  const intervalMs = checkpointing.interval.read(context.settings);
  if (idPrefix !== null && intervalMs >= settings.produce.transactionTimeoutMs) {
    throw new SqlError(
      `Option '${TRANSACTION_TIMEOUT.key}' (${settings.produce.transactionTimeoutMs} ms) must be well above ` +
        `'${checkpointing.interval.key}' (${intervalMs} ms), or Kafka aborts each transaction before it is committed.`,
    );
  }
  // The job decides how long to keep trying.
  const client = new KafkaClient(settings, IMPATIENT);
  return {
    connector: CONNECTOR.read(table.options),
    spec: spec as unknown as Json,
    accepts,
    guarantee,
    keyColumns,
    commit: (prepared) => commitTransactions(client, transactionsOf(prepared)),
    async discard(writers) {
      for (const writer of writers) {
        // The stored series still counts if the table's prefix or guarantee has changed since.
        const last = writer.lastPrepared as Prepared | null;
        if (last !== null) await abortSeries(client, last.series, last.next);
        else if (idPrefix !== null) await abortSeries(client, seriesOf(idPrefix, writer), 0);
      }
    },
    close: () => Promise.resolve(client.close()),
  };
}

export async function sink(table: ConnectorTable, context: PlanningContext, overwrite: Overwrite): Promise<TableSink> {
  if (overwrite !== null)
    throw new SqlError(`Table ${table.name} is in Kafka, so it cannot be overwritten. Use INSERT INTO.`);
  const { spec, keyColumns } = await plan(table, context);
  const idPrefix = spec.idPrefix === null ? null : `${spec.idPrefix}-${randomUUID()}`;
  return {
    connector: CONNECTOR.read(table.options),
    spec: { ...spec, idPrefix } as unknown as Json,
    keyColumns,
    async commit(prepared) {
      const client = new KafkaClient(spec.client, patientFor(spec.client.apiTimeoutMs));
      await commitTransactions(client, transactionsOf(prepared)).finally(client.close);
    },
    async cleanUp() {
      // Nothing says which attempts ran, so the brokers are asked. What this cannot abort times out.
      if (idPrefix !== null)
        await withClient(spec.client, (client) => abortOpen(client, idPrefix)).catch(() => undefined);
    },
  };
}

function transactionsOf(prepared: readonly unknown[]): Transaction[] {
  return (prepared as readonly (Prepared | null)[]).flatMap((entry) => entry?.transaction ?? []);
}

async function plan(
  table: ConnectorTable,
  { directory }: PlanningContext,
): Promise<{ spec: WriteSpec } & Pick<StreamSink, "accepts" | "guarantee" | "keyColumns">> {
  const { name, options, columns } = table;
  const { subscription, changelog, key } = await kafkaTableOf(table, "write");
  if (soleTopic(subscription) === undefined && !columns.some(({ metadataKey }) => metadataKey === "topic")) {
    throw new SqlError(`Table ${name} has several topics, so writing it needs a column such as: topic STRING METADATA`);
  }
  if (BUFFER_ROWS.read(options) > 0 !== BUFFER_INTERVAL.read(options) > 0) {
    throw new SqlError(`Options '${BUFFER_ROWS.key}' and '${BUFFER_INTERVAL.key}' need each other.`);
  }
  const guarantee = GUARANTEE.read(options) ?? SEMANTIC.read(options);
  const idPrefix = guarantee === "exactly-once" ? ID_PREFIX.read(options) : null;
  const settings = await clientSettingsOf(options, directory);
  if (idPrefix !== null && !settings.produce.idempotent) {
    throw new SqlError(
      "Writing exactly once needs 'properties.acks' = 'all' and 'properties.enable.idempotence' = 'true'.",
    );
  }
  await withClient(settings, async (client) => {
    const partitions = await requirePartitions(client, subscription);
    // A cluster may answer at its bootstrap address, and yet advertise leaders that cannot be reached from here.
    await client.retry(() =>
      client.atLeaders(
        partitions,
        async (leader, [{ topic }]) => void (await client.send(leader, metadata([topic], false))),
      ),
    );
    if (idPrefix !== null) await claimProducerId(client, `${idPrefix}-check`);
  });
  return { spec: { table, client: settings, idPrefix }, accepts: changelog, guarantee, keyColumns: key?.columns };
}
