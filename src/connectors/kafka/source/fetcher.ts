import { DataError } from "../../../common/errors.js";
import { groupBy } from "../../../common/group-by.js";
import { type KafkaClient, noLeader, Trouble } from "../protocol/client.js";
import { addressText } from "../protocol/connection.js";
import { check, CODE, errorOf } from "../protocol/errors.js";
import {
  describePartition,
  EARLIEST,
  fetch,
  type Fetched,
  LATEST,
  type Partition,
  partitionId,
} from "../protocol/requests.js";
import { type Address, OFFSET_RESET } from "../protocol/settings.js";
import { offsetsAt } from "../protocol/topics.js";
import {
  BadBatch,
  holdsZstd,
  readRecords,
  type Records,
  selectBatches,
  type Selection,
} from "../records/read-batches.js";
import type { MessageContext } from "../../formats/message-format.js";
import { loadZstd } from "../../formats/zstd.js";
import type { Split } from "./plan-splits.js";

/** Each split is as it stands after the event. */
export type FetchEvent =
  | { readonly kind: "added"; readonly splits: readonly Split[] }
  | { readonly kind: "records"; readonly split: Split; readonly records: Records; readonly lag?: number }
  | { readonly kind: "caught-up" | "finished"; readonly split: Split };

interface Cursor {
  /** Where the next fetch starts, which may be ahead of what was handed on. */
  split: Split;
  /** Set while it can be fetched. */
  leader?: Address;
  /** A request about it is under way, or the answer has not been looked at. */
  busy: boolean;
  outOfRange: boolean;
  caughtUp: boolean;
  pauseMs: number;
  trouble?: Trouble;
}

/** By partition id: its first and last offsets, or why its leader did not give them. */
type Bounds = Map<string, { readonly first: number; readonly last: number } | { readonly error: unknown }>;

/** An answer that waited longer, for a back-pressured reader, no longer shows that a partition is quiet. */
const FRESH_MS = 1000;

/**
 * Fetches partitions from their leaders. It holds one answer per broker besides the one that is being handed on, and
 * trouble with one partition or broker does not hold up the others.
 */
export class Fetcher {
  private readonly cursors = new Map<string, Cursor>();
  private readonly busyBrokers = new Set<string>();
  /** Answers, each of which is looked at only when the consumer is ready for it. */
  private readonly arrived: (() => Iterable<FetchEvent>)[] = [];
  private wake = (): void => undefined;
  private fetches = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly reset: "earliest" | "latest" | "none",
    private readonly context: Pick<MessageContext, "warn" | "count">,
  ) {
    client.signal.addEventListener("abort", () => this.wake());
  }

  add(splits: readonly Split[]): void {
    this.deliver(() => {
      const finished = splits.filter(isFinished);
      for (const split of splits.filter((other) => !isFinished(other))) {
        this.cursors.set(partitionId(split), { split, busy: false, outOfRange: false, caughtUp: false, pauseMs: 0 });
      }
      return [{ kind: "added", splits }, ...finished.map((split) => ({ kind: "finished", split }) as const)];
    });
  }

  /** Makes `events` throw. */
  fail(error: unknown): void {
    this.deliver(() => {
      throw error;
    });
  }

  async *events(endless: boolean): AsyncGenerator<FetchEvent> {
    while (endless || this.cursors.size > 0 || this.arrived.length > 0) {
      this.client.signal.throwIfAborted();
      this.sendRequests();
      const next = this.arrived.shift();
      if (next === undefined) await new Promise<void>((resolve) => (this.wake = resolve));
      else yield* next();
    }
  }

  private deliver(handle: () => Iterable<FetchEvent>): void {
    this.arrived.push(handle);
    this.wake();
  }

  /** Marks the cursors as busy until the answer is looked at. */
  private request<Answer>(
    cursors: readonly Cursor[],
    answer: Promise<Answer>,
    handle: (answer: Answer) => Iterable<FetchEvent>,
    broker = "",
  ): void {
    const release = (): void => {
      this.busyBrokers.delete(broker);
      for (const cursor of cursors) cursor.busy = false;
    };
    for (const cursor of cursors) cursor.busy = true;
    answer.then(
      (value) => this.deliver(() => (release(), handle(value))),
      (error: unknown) => this.deliver(() => (release(), cursors.forEach((cursor) => this.suffer(cursor, error)), [])),
    );
  }

  private suffer(cursor: Cursor, error: unknown): void {
    cursor.pauseMs = (cursor.trouble ??= new Trouble(this.client.patience)).endure(error);
    cursor.leader = undefined;
  }

  private sendRequests(): void {
    const idle = [...this.cursors.values()].filter(({ busy }) => !busy);
    for (const [broker, cursors] of groupBy(idle, ({ leader }) => leader && addressText(leader))) {
      const { leader } = cursors[0];
      if (broker === undefined || leader === undefined) {
        this.request(cursors, this.locate(cursors), (bounds) => this.located(cursors, bounds));
      } else if (!this.busyBrokers.has(broker)) {
        this.busyBrokers.add(broker);
        // The first partitions may fill the answer, so they take turns at being first.
        const turn = this.fetches++ % cursors.length;
        const positions = [...cursors.slice(turn), ...cursors.slice(0, turn)].map(({ split }) => split);
        const settings = this.client.settings.fetch;
        const answer = this.client
          .send(leader, fetch(positions, settings), settings.maxWaitMs)
          .then(async ({ errorCode, partitions }) => {
            check(errorCode, "fetch messages");
            if (partitions.some(({ data }) => holdsZstd(data))) await loadZstd();
            return { partitions, at: performance.now() };
          });
        this.request(cursors, answer, ({ partitions, at }) => this.fetched(partitions, at), broker);
      }
    }
  }

  /** Finds leaders, and the first and last offsets of the partitions that need them. */
  private async locate(cursors: readonly Cursor[]): Promise<Bounds> {
    const { client } = this;
    await client.pause(cursors.reduce((longest, { pauseMs }) => Math.max(longest, pauseMs), 0));
    await client.describe([...new Set(cursors.map(({ split }) => split.topic))]);
    const adrift = cursors
      .filter(needsOffset)
      .map(({ split }) => split)
      .filter((split) => client.leaderOf(split) !== undefined);
    const bounds: Bounds = new Map();
    const ask = async (share: readonly Split[]): Promise<void> => {
      const [earliest, latest] = [await offsetsAt(client, share, EARLIEST), await offsetsAt(client, share, LATEST)];
      for (const [id, first] of earliest) bounds.set(id, { first, last: latest.get(id) ?? first });
    };
    const shares = groupBy(adrift, (split) => client.leaderOf(split)).values();
    const refuse = (share: readonly Split[], error: unknown): void =>
      share.forEach((split) => bounds.set(partitionId(split), { error }));
    await Promise.all([...shares].map((share) => ask(share).catch((error: unknown) => refuse(share, error))));
    return bounds;
  }

  private *located(cursors: readonly Cursor[], bounds: Bounds): Iterable<FetchEvent> {
    for (const cursor of cursors) {
      const { split } = cursor;
      const found = bounds.get(partitionId(split)) ?? { error: undefined };
      cursor.leader = this.client.leaderOf(split);
      if ("first" in found) {
        const offset = cursor.outOfRange ? this.recover(split, found.first, found.last) : found.first;
        cursor.outOfRange = false;
        yield* this.advance(cursor, { batches: [], start: offset, end: offset });
      } else if (cursor.leader === undefined || needsOffset(cursor)) {
        this.suffer(cursor, found.error ?? noLeader(split));
      }
    }
  }

  /** Where to go on when the broker does not have the wanted offset. */
  private recover(split: Split, first: number, last: number): number {
    const { offset, end = Infinity } = split;
    if (first <= offset && offset <= last) return offset;
    const name = describePartition(split);
    const loss =
      offset < first
        ? `Offsets ${offset} to ${Math.min(first, end) - 1} of ${name} were deleted before they were read.`
        : `Offset ${offset} of ${name} lies beyond its end, which is ${last}. Was the topic made anew?`;
    if (this.reset === "none")
      throw new DataError(`${loss} To go on regardless, set '${OFFSET_RESET.key}' to 'earliest' or 'latest'.`);
    const resumed = this.reset === "earliest" ? first : last;
    this.context.warn(`${loss} Going on from offset ${resumed}, as '${OFFSET_RESET.key}' says.`);
    this.context.count("offsets lost", Math.max(0, Math.min(resumed, end) - offset));
    return resumed;
  }

  private *fetched(partitions: readonly Fetched[], arrivalMs: number): Iterable<FetchEvent> {
    const steps = partitions.map((answer) => this.take(answer, arrivalMs));
    // The next fetch travels while these are decoded.
    this.sendRequests();
    for (const step of steps) yield* step;
  }

  private take(answer: Fetched, arrivalMs: number): Iterable<FetchEvent> {
    const cursor = this.cursors.get(partitionId(answer));
    if (cursor === undefined) return [];
    const { split } = cursor;
    if (answer.errorCode === CODE.offsetOutOfRange) {
      Object.assign(cursor, { outOfRange: true, leader: undefined });
    } else if (answer.errorCode !== CODE.none) {
      this.suffer(cursor, errorOf(answer.errorCode, `read ${describePartition(split)} at offset ${split.offset}`));
    } else {
      Object.assign(cursor, { trouble: undefined, pauseMs: 0 });
      const wanted = { start: split.offset, end: split.end ?? Infinity };
      const selection = naming(split, () => selectBatches(answer.data, wanted, answer.aborted));
      if (selection.end > split.offset) return this.advance(cursor, selection, answer.available);
      if (split.offset >= answer.available && !cursor.caughtUp) return this.reportQuiet(cursor, arrivalMs);
    }
    return [];
  }

  private *reportQuiet(cursor: Cursor, arrivalMs: number): Iterable<FetchEvent> {
    if (performance.now() - arrivalMs > FRESH_MS) return;
    cursor.caughtUp = true;
    yield { kind: "caught-up", split: cursor.split };
  }

  /** Moves the cursor at once, and unpacks the records as they are asked for. */
  private advance(cursor: Cursor, selection: Selection, available?: number): Iterable<FetchEvent> {
    const split = (cursor.split = { ...cursor.split, offset: selection.end });
    cursor.caughtUp = false;
    if (isFinished(split)) this.cursors.delete(partitionId(split));
    return eventsOf(split, selection, available);
  }
}

function* eventsOf(split: Split, selection: Selection, available?: number): Iterable<FetchEvent> {
  const groups = readRecords(selection);
  for (let step; !(step = naming(split, () => groups.next())).done;) {
    const records = step.value;
    const lag =
      available === undefined ? undefined : Math.max(0, Math.min(available, split.end ?? Infinity) - records.next);
    yield { kind: "records", split: { ...split, offset: records.next }, records, lag };
  }
  if (isFinished(split)) yield { kind: "finished", split };
}

function naming<T>(partition: Partition, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof BadBatch)) throw error;
    throw new DataError(
      `Cannot read the batch at offset ${error.offset} of ${describePartition(partition)}: ${error.message}.`,
    );
  }
}

const isFinished = ({ offset, end }: Split): boolean => end !== undefined && Math.max(offset, 0) >= end;
const needsOffset = ({ split, outOfRange }: Cursor): boolean => outOfRange || split.offset === EARLIEST;
