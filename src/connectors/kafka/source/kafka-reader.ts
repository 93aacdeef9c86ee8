import { messageOf } from "../../../common/errors.js";
import type { Json } from "../../../common/json.js";
import { MAX_TIMER_MS } from "../../../common/timer.js";
import type { Batch } from "../../../data/batch.js";
import { encodeUtf8 } from "../../../data/utf8.js";
import type { SlotContext } from "../../connector.js";
import type { ReaderContext, SourceEvent, StreamReader } from "../../stream-connector.js";
import { IMPATIENT, KafkaClient, patientFor } from "../protocol/client.js";
import { describePartition, EARLIEST, type Partition, partitionId } from "../protocol/requests.js";
import { GROUP_ID, OFFSET_RESET, warnOfIdleProperties } from "../protocol/settings.js";
import { commitOffsets, currentPartitions, type Subscription } from "../protocol/topics.js";
import { BOUND, DISCOVERY, STARTUP } from "../kafka-options.js";
import { kafkaTableOf } from "../kafka-table.js";
import { murmur2 } from "../records/checksums.js";
import { rowDecoder } from "./decode-rows.js";
import { Fetcher } from "./fetcher.js";
import type { ReadSpec } from "./kafka-source.js";
import { LagWatch } from "./lag-watch.js";
import { isBounded, NO_OFFSET, noGroupOffset, type Split } from "./plan-splits.js";

/** A stream's position in a partition is a `Split`, under the partition's id. */
export function readStream(json: Json, context: ReaderContext): StreamReader {
  const spec = json as unknown as ReadSpec;
  const group = GROUP_ID.read(spec.table.options);
  const lag = new LagWatch();
  return {
    events: streamEvents(spec, context, lag),
    lag: () => lag.records,
    ...(group !== undefined && { checkpointed: groupCommitter(spec, group, context) }),
  };
}

export async function* read(json: Json, splits: readonly Json[], slot: SlotContext): AsyncGenerator<Batch> {
  const spec = json as unknown as ReadSpec;
  const { options } = spec.table;
  const warn = (message: string): void => slot.warn(message);
  const client = new KafkaClient(spec.client, patientFor(spec.client.apiTimeoutMs, warn));
  try {
    warnOfIdleProperties(options, slot);
    const context = { warn, count: () => undefined, signal: client.signal, timeZone: slot.timeZone };
    const decode = rowDecoder(await kafkaTableOf(spec.table, "read"), spec.columns, context);
    for (const split of splits as readonly Split[]) {
      const fetcher = new Fetcher(client, OFFSET_RESET.read(options), context);
      fetcher.add([withOffset(split, spec)]);
      for await (const event of fetcher.events(false)) {
        if (event.kind === "caught-up") warn(`Waiting for ${describePartition(split)} to reach offset ${split.end}.`);
        const batch = event.kind === "records" ? await decode(event.records, split) : undefined;
        if (batch?.length) yield batch;
      }
    }
  } finally {
    client.close();
  }
}

async function* streamEvents(spec: ReadSpec, context: ReaderContext, lag: LagWatch): AsyncGenerator<SourceEvent> {
  const { options } = spec.table;
  const client = new KafkaClient(
    spec.client,
    patientFor(Infinity, (message) => context.warn(message)),
    context.signal,
  );
  try {
    warnOfIdleProperties(options, context);
    const table = await kafkaTableOf(spec.table, "read");
    const decode = rowDecoder(table, spec.columns, context);
    const splits = startingSplits(spec, context.restored)
      .filter((split) => isOwn(split, context))
      .map((split) => withOffset(split, spec));
    const fetcher = new Fetcher(client, OFFSET_RESET.read(options), context);
    fetcher.add(splits);
    void lag.run(client);
    const intervalMs = DISCOVERY.read(options);
    if (intervalMs > 0 && !isBounded(options)) {
      const known = new Set(splits.map(partitionId));
      const found = (partitions: Partition[]): void => {
        const fresh = partitions.filter((partition) => isOwn(partition, context) && !known.has(partitionId(partition)));
        for (const partition of fresh) known.add(partitionId(partition));
        if (fresh.length > 0) fetcher.add(fresh.map((partition) => ({ ...partition, offset: EARLIEST })));
      };
      watchPartitions(client, table.subscription, intervalMs, found).catch((error: unknown) => fetcher.fail(error));
    }
    for await (const event of fetcher.events(!isBounded(options))) {
      if (event.kind === "added") {
        yield { kind: "assigned", positions: new Map(event.splits.map((split) => [partitionId(split), split])) };
        continue;
      }
      const [split, position] = [partitionId(event.split), event.split];
      lag.reached(position, event.kind === "records" ? event.lag : 0);
      if (event.kind === "records") {
        const batch = await decode(event.records, position);
        const placeOf = (): string => placeAmong(event.records.offsets, position);
        yield { kind: "rows", split, position, batch, lag: event.lag, placeOf };
      } else yield event.kind === "finished" ? { kind: "finished", split, position } : { kind: "caught-up", split };
    }
  } finally {
    client.close();
  }
}

/** A message may give any number of rows, so a row's own offset is no longer known. */
function placeAmong(offsets: Float64Array, partition: Partition): string {
  const [first, last] = [offsets[0], offsets[offsets.length - 1]];
  return `${first === last ? `at offset ${first}` : `between offsets ${first} and ${last}`} of ${describePartition(partition)}`;
}

/** The startup mode counts only on a first start. A partition that a checkpoint does not know is newer than it. */
function startingSplits({ splits, table }: ReadSpec, restored: ReaderContext["restored"]): readonly Split[] {
  if (restored === null) return splits;
  const stored = restored as ReadonlyMap<string, Split>;
  const mode = BOUND.mode.read(table.options);
  // These ends were wherever the topic or the group stood at the first start, and must not move with them.
  const keepsEnds = mode === "latest-offset" || mode === "group-offsets";
  const resumed = splits.map((split) => {
    const { offset = EARLIEST, end = split.end } = stored.get(partitionId(split)) ?? {};
    return { ...split, offset, end: keepsEnds ? end : split.end };
  });
  if (mode !== "unbounded") return resumed;
  // Those that were discovered while the job ran.
  const planned = new Set(splits.map(partitionId));
  return [
    ...resumed,
    ...[...stored.values()]
      .filter((split) => !planned.has(partitionId(split)))
      .map((split) => ({ ...split, end: undefined })),
  ];
}

function withOffset(split: Split, { table }: ReadSpec): Split {
  if (split.offset !== NO_OFFSET) return split;
  throw noGroupOffset(
    split,
    table.options,
    `'${STARTUP.mode.key}', or set '${OFFSET_RESET.key}' to 'earliest' or 'latest'`,
  );
}

/** A topic's partitions go round the readers, starting at one that depends on its name. */
function isOwn({ topic, partition }: Partition, { subtask, parallelism }: SlotContext): boolean {
  const name = encodeUtf8(topic);
  return ((murmur2(name, 0, name.length) >>> 1) + partition) % parallelism === subtask;
}

async function watchPartitions(
  client: KafkaClient,
  subscription: Subscription,
  intervalMs: number,
  found: (partitions: Partition[]) => void,
): Promise<never> {
  for (;;) {
    found(await client.retry(() => currentPartitions(client, subscription)));
    await client.pause(Math.min(intervalMs, MAX_TIMER_MS));
  }
}

/** The group's offsets are for monitoring and for a later first start, so trouble with them is only a warning. */
function groupCommitter(
  spec: ReadSpec,
  group: string,
  context: ReaderContext,
): NonNullable<StreamReader["checkpointed"]> {
  const client = new KafkaClient(spec.client, IMPATIENT, context.signal);
  let newest: readonly Split[] = [];
  let turn = Promise.resolve();
  const commit = async (): Promise<void> => {
    const offsets = newest;
    newest = [];
    if (offsets.length > 0) await client.retry(() => commitOffsets(client, group, offsets));
  };
  return (positions) => {
    newest = ([...positions.values()] as Split[]).filter((split) => split.offset >= 0 && isOwn(split, context));
    return (turn = turn.then(commit).catch((error: unknown) => {
      if (!context.signal.aborted) context.warn(`${messageOf(error)} Group '${group}' lags behind the checkpoints.`);
    }));
  };
}
