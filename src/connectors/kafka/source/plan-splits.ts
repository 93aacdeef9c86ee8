import { SqlError } from "../../../common/errors.js";
import type { Option, Settings } from "../../../options/option.js";
import type { KafkaClient } from "../protocol/client.js";
import { describePartition, EARLIEST, LATEST, type Partition, partitionId } from "../protocol/requests.js";
import { GROUP_ID, OFFSET_RESET } from "../protocol/settings.js";
import { groupOffsets, type Offsets, offsetsAt, requirePartitions } from "../protocol/topics.js";
import { BOUND, STARTUP } from "../kafka-options.js";
import { type KafkaTable, soleTopic } from "../kafka-table.js";

/** What to read of one partition. */
export type Split = {
  readonly topic: string;
  readonly partition: number;
  /** The next one to read. `EARLIEST` waits until reading starts, since retention keeps moving it. */
  readonly offset: number;
  /** Set if the table is bounded. */
  readonly end?: number;
};

/** The start of a partition for which the group has nothing. It is an error unless a checkpoint knows better. */
export const NO_OFFSET = -3;

type Limit =
  | { readonly mode: "earliest-offset" | "latest-offset" }
  | { readonly mode: "group-offsets"; readonly group: string }
  | { readonly mode: "timestamp"; readonly time: number }
  | { readonly mode: "specific-offsets"; readonly offsets: Offsets };

export const isBounded = (options: Settings): boolean => BOUND.mode.read(options) !== "unbounded";

/** Turns the table's startup and bounded modes into numbers. */
export async function planSplits(
  client: KafkaClient,
  table: KafkaTable,
): Promise<{ splits: Split[]; messages: number }> {
  const { options } = table;
  const group = GROUP_ID.read(options);
  const usual = group === undefined || table.changelog === "upsert" ? "earliest-offset" : "group-offsets";
  const start = limitOf(table, STARTUP, STARTUP.mode.read(options) ?? usual);
  const boundMode = BOUND.mode.read(options);
  const bound = boundMode === "unbounded" ? refuseStray(options, BOUND, boundMode) : limitOf(table, BOUND, boundMode);
  const partitions = await requirePartitions(client, table.subscription);

  return client.retry(async () => {
    const earliest = await offsetsAt(client, partitions, EARLIEST);
    const latest = await offsetsAt(client, partitions, LATEST);
    const resolve = (limit: Limit): Promise<Offsets> => resolveLimit(client, limit, partitions, latest);
    const starts = await resolve(start);
    const ends = bound && (await resolve(bound));
    const fallback =
      start.mode === "specific-offsets" && group !== undefined ? await groupOffsets(client, group, partitions) : null;
    const reset = start.mode === "group-offsets" ? OFFSET_RESET.read(options) : "earliest";
    let messages = 0;
    const splits = partitions.flatMap((partition): Split[] => {
      const id = partitionId(partition);
      const last = latest.get(id) ?? 0;
      const offset =
        starts.get(id) ?? fallback?.get(id) ?? { earliest: EARLIEST, latest: last, none: NO_OFFSET }[reset];
      const end = ends?.get(id);
      if (end === undefined && bound?.mode === "group-offsets")
        throw noGroupOffset(partition, options, `'${BOUND.mode.key}'`);
      if (end === undefined && bound !== null) return [];
      messages += Math.max(0, (end ?? last) - Math.max(offset, earliest.get(id) ?? 0));
      return [{ ...partition, offset, end }];
    });
    return { splits, messages };
  });
}

export function noGroupOffset(partition: Partition, options: Settings, change: string): SqlError {
  return new SqlError(
    `Group '${GROUP_ID.read(options)}' has no offset for ${describePartition(partition)}. Change ${change}.`,
  );
}

async function resolveLimit(
  client: KafkaClient,
  limit: Limit,
  partitions: Partition[],
  latest: Offsets,
): Promise<Offsets> {
  switch (limit.mode) {
    case "earliest-offset":
      return new Map();
    case "latest-offset":
      return latest;
    case "group-offsets":
      return groupOffsets(client, limit.group, partitions);
    case "timestamp":
      return new Map([...latest, ...(await offsetsAt(client, partitions, limit.time))]);
    case "specific-offsets": {
      const stray = [...limit.offsets.keys()].find((id) => !latest.has(id));
      if (stray === undefined) return limit.offsets;
      throw new SqlError(
        `The specific offsets name ${stray}, but the topic's last partition is ${partitions.length - 1}.`,
      );
    }
  }
}

type LimitOptions = typeof STARTUP | typeof BOUND;

function limitOf({ options, subscription }: KafkaTable, keys: LimitOptions, mode: Limit["mode"]): Limit {
  refuseStray(options, keys, mode);
  const needed = <T>(option: Option<T | undefined>): T => {
    const value = option.read(options);
    if (value === undefined) throw new SqlError(`'${keys.mode.key}' = '${mode}' needs the option '${option.key}'.`);
    return value;
  };
  if (mode === "group-offsets") return { mode, group: needed(GROUP_ID) };
  if (mode === "timestamp") return { mode, time: needed(keys.time) };
  if (mode !== "specific-offsets") return { mode };
  const topic = soleTopic(subscription);
  if (topic === undefined) throw new SqlError(`Option '${keys.offsets.key}' is for a table with one topic.`);
  return {
    mode,
    offsets: new Map([...needed(keys.offsets)].map(([partition, at]) => [partitionId({ topic, partition }), at])),
  };
}

/** A time or offsets without any mode would be passed over in silence. Under another mode, a hint may have replaced theirs. */
function refuseStray(options: Settings, keys: LimitOptions, mode: string): null {
  for (const [{ key }, wanted] of [
    [keys.time, "timestamp"],
    [keys.offsets, "specific-offsets"],
  ] as const) {
    if (mode === wanted || !Object.hasOwn(options, key) || Object.hasOwn(options, keys.mode.key)) continue;
    throw new SqlError(`Option '${key}' needs '${keys.mode.key}' = '${wanted}'.`);
  }
  return null;
}
