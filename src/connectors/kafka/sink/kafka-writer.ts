import type { Json } from "../../../common/json.js";
import type { Batch } from "../../../data/batch.js";
import type { ConnectorTable, SinkWriter, SlotContext } from "../../connector.js";
import type { StreamContext, StreamWriter, WriterContext, WriterId } from "../../stream-connector.js";
import { loadZstd } from "../../formats/zstd.js";
import { KafkaClient, patientFor } from "../protocol/client.js";
import { type ClientSettings, warnOfIdleProperties } from "../protocol/settings.js";
import { BUFFER_INTERVAL, BUFFER_ROWS } from "../kafka-options.js";
import { kafkaTableOf } from "../kafka-table.js";
import { compressorOf } from "../records/codecs.js";
import { rowEncoder } from "./encode-rows.js";
import { LatestByKey } from "./latest-by-key.js";
import { Producer } from "./producer.js";
import { Router } from "./router.js";
import { type Transaction, transactionId } from "./transactions.js";

export interface WriteSpec {
  readonly table: ConnectorTable;
  readonly client: ClientSettings;
  /** What the ids of its transactions start with, if it has any. */
  readonly idPrefix: string | null;
}

/** What a transactional writer gives at each barrier. Any other gives `null`. */
export type Prepared = {
  readonly series: string;
  /** The number of its first transaction after this one. */
  readonly next: number;
  /** `null` if nothing was written. */
  readonly transaction: Transaction | null;
};

/** With the attempt in its ids, a stalled writer that wakes up cannot abort what its successor wrote. */
export function seriesOf(idPrefix: string, { job, attempt, subtask }: WriterId): string {
  return `${idPrefix}-${job}-${subtask}-${attempt}`;
}

export function writeStream(json: Json, context: WriterContext): Promise<StreamWriter> {
  return openWriter(json as unknown as WriteSpec, context.writer, context);
}

export async function write(json: Json, slot: SlotContext): Promise<SinkWriter> {
  const writer = await openWriter(
    json as unknown as WriteSpec,
    { job: "batch", attempt: slot.attempt, subtask: slot.subtask },
    slot,
  );
  return {
    write: (batch) => writer.write(batch),
    prepare: () => writer.prepare().finally(() => writer.close()),
    abort: () => writer.close(),
  };
}

async function openWriter(
  spec: WriteSpec,
  id: WriterId,
  slot: SlotContext & Partial<StreamContext>,
): Promise<StreamWriter> {
  const table = await kafkaTableOf(spec.table, "write");
  const { codec } = spec.client.produce;
  if (codec === "zstd") await loadZstd();
  warnOfIdleProperties(table.options, slot);
  const warn = (message: string): void => slot.warn(message);
  const client = new KafkaClient(spec.client, patientFor(spec.client.produce.deliveryTimeoutMs, warn), slot.signal);
  const encode = rowEncoder(table, {
    warn,
    count: (name, amount) => slot.count?.(name, amount),
    signal: client.signal,
    timeZone: slot.timeZone,
  });
  const series = spec.idPrefix === null ? null : seriesOf(spec.idPrefix, id);
  let next = 0;
  const producer = new Producer(
    client,
    compressorOf(codec),
    series === null ? null : () => transactionId(series, next++),
  );
  const router = new Router(client, producer, table, slot);
  const maxRows = BUFFER_ROWS.read(table.options);
  const buffer = maxRows > 0 ? new LatestByKey(producer, maxRows, BUFFER_INTERVAL.read(table.options)) : null;
  return {
    async write(batch: Batch) {
      if (batch.length === 0) return;
      const messages = await encode(batch);
      (await router.route(messages)).forEach((queue, row) => (buffer ?? producer).append(queue, messages, row));
      await producer.send();
    },
    async prepare(): Promise<Prepared | null> {
      buffer?.release();
      const transaction = await producer.flush();
      return series === null ? null : { series, next, transaction };
    },
    // What it leaves open is aborted by the sink, which must be able to do so after a kill anyway.
    close() {
      buffer?.stop();
      client.close();
      return Promise.resolve();
    },
  };
}
