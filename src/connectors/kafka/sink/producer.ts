import { DataError } from "../../../common/errors.js";
import type { KafkaClient } from "../protocol/client.js";
import { check, CODE, errorOf, isRetriable, KafkaError } from "../protocol/errors.js";
import {
  addPartitionsToTxn,
  describePartition,
  type Partition,
  partitionId,
  produce,
  type ProducerIdentity,
} from "../protocol/requests.js";
import { MESSAGE_BYTES, TRANSACTION_TIMEOUT } from "../protocol/settings.js";
import type { Compressor } from "../records/codecs.js";
import { BatchWriter, type Outgoing } from "../records/write-batch.js";
import { claimUnusedId, type Written } from "./transactions.js";

/** What waits to be sent to one partition. */
export interface Queue extends Partition {
  readonly batches: BatchWriter[];
}

interface Sealed extends Partition {
  readonly data: Buffer;
  readonly count: number;
}

/** All that a broker knows of us under one producer id. */
interface Session {
  readonly identity: ProducerIdentity | null;
  /** By partition id. */
  readonly written: Map<string, Written>;
}

const ROUND_BYTES = 16 << 20;
const SEQUENCES = 2 ** 31;
const ENDED = /^(INVALID_PRODUCER_EPOCH|PRODUCER_FENCED|INVALID_TXN_STATE|INVALID_PRODUCER_ID_MAPPING)$/;

/**
 * Sends in rounds, each with at most one batch per partition, so that repeating a batch cannot reorder anything. What is
 * appended during a round makes up the next, and nothing waits for a timer.
 */
export class Producer {
  private readonly queues = new Map<string, Queue>();
  /** The queues that have batches, those that have waited longest first. */
  private readonly due = new Set<Queue>();
  private bufferedBytes = 0;
  private session?: Session;
  /** The round that is under way. One that failed stays, and fails whoever waits. */
  private round?: Promise<void>;
  private failed = false;

  constructor(
    private readonly client: KafkaClient,
    private readonly compressor: Compressor,
    /** Gives the id of each new transaction. Without it there are none. */
    private readonly nextTransaction: (() => string) | null,
  ) {}

  queueOf(partition: Partition): Queue {
    const queue = this.queues.get(partitionId(partition)) ?? { ...partition, batches: [] };
    this.queues.set(partitionId(partition), queue);
    return queue;
  }

  append(queue: Queue, messages: Outgoing, row: number): void {
    const { batchBytes, messageBytes } = this.client.settings.produce;
    let batch = queue.batches.at(-1);
    let before = batch?.size ?? 0;
    if (batch === undefined || !batch.append(messages, row, Math.min(batchBytes, messageBytes))) {
      [batch, before] = [new BatchWriter(), 0];
      batch.append(messages, row, 0);
      if (batch.size > messageBytes) {
        throw new DataError(
          `A message for ${describePartition(queue)} has ${batch.size} bytes, but '${MESSAGE_BYTES.key}' is ${messageBytes}.`,
        );
      }
      queue.batches.push(batch);
      this.due.add(queue);
    }
    this.bufferedBytes += batch.size - before;
  }

  /** Starts sending, and waits while too much is unsent. */
  async send(): Promise<void> {
    this.startRound();
    while (this.failed || this.bufferedBytes > this.client.settings.produce.bufferBytes) await this.round;
  }

  /** Waits until all is acknowledged. If that was in a transaction, it is handed over, and the next message starts another. */
  async flush(): Promise<(ProducerIdentity & { written: Written[] }) | null> {
    this.startRound();
    while (this.round !== undefined) await this.round;
    if (this.nextTransaction === null || !this.session?.identity) return null;
    const { identity, written } = this.session;
    this.session = undefined;
    return { ...identity, written: [...written.values()] };
  }

  private startRound(): void {
    if (this.round !== undefined || this.due.size === 0) return;
    this.round = this.sendRound().then(
      () => {
        this.round = undefined;
        this.startRound();
      },
      (error: unknown) => {
        this.failed = true;
        throw this.explained(error);
      },
    );
    this.round.catch(() => undefined);
  }

  private async sendRound(): Promise<void> {
    const { client } = this;
    const session = (this.session ??= await this.openSession());
    const unsent = new Map<string, Sealed>();
    let bytes = 0;
    for (const queue of [...this.due]) {
      if (bytes >= ROUND_BYTES) break;
      const [batch] = queue.batches.splice(0, 1);
      this.due.delete(queue);
      if (queue.batches.length > 0) this.due.add(queue);
      unsent.set(partitionId(queue), this.seal(queue, batch, session));
      bytes += batch.size;
    }
    await this.enlist(
      session,
      [...unsent.values()].filter((batch) => !session.written.has(partitionId(batch))),
    );
    const settings = {
      transactionalId: session.identity?.transactionalId ?? null,
      acks: client.settings.produce.acks,
      timeoutMs: client.settings.requestTimeoutMs,
    };
    await client.retry(() =>
      client.atLeaders([...unsent.values()], async (leader, share) => {
        const { partitions } = await client.send(leader, produce(share, settings));
        const errors = partitions.flatMap(({ errorCode, baseOffset, ...partition }) => {
          if (errorCode !== CODE.none && errorCode !== CODE.duplicateSequence)
            return [errorOf(errorCode, `write to ${describePartition(partition)}`)];
          const id = partitionId(partition);
          const { offset = baseOffset, count = 0 } = session.written.get(id) ?? {};
          session.written.set(id, { ...partition, offset, count: count + (unsent.get(id)?.count ?? 0) });
          unsent.delete(id);
          return [];
        });
        if (errors.length > 0) throw errors.find((error) => !isRetriable(error)) ?? errors[0];
      }),
    );
    this.bufferedBytes -= bytes;
  }

  private async openSession(): Promise<Session> {
    const identity = this.client.settings.produce.idempotent
      ? await claimUnusedId(this.client, this.nextTransaction?.() ?? null)
      : null;
    return { identity, written: new Map() };
  }

  private seal({ topic, partition }: Queue, batch: BatchWriter, { identity, written }: Session): Sealed {
    const sequence = (written.get(partitionId({ topic, partition }))?.count ?? 0) % SEQUENCES;
    const stamp = identity && {
      producerId: identity.producerId,
      epoch: identity.producerEpoch,
      sequence,
      transactional: identity.transactionalId !== null,
    };
    return { topic, partition, count: batch.count, data: batch.finish(this.compressor, stamp) };
  }

  /** The coordinator must know of a partition before a transaction writes to it. */
  private async enlist({ identity }: Session, partitions: readonly Partition[]): Promise<void> {
    const id = identity?.transactionalId;
    if (!identity || !id || partitions.length === 0) return;
    await this.client.retry(async () => {
      const { errors } = await this.client.sendToCoordinator(
        "transaction",
        id,
        addPartitionsToTxn(identity, partitions),
      );
      for (const { topic, partitionErrors } of errors) {
        for (const { partition, errorCode } of partitionErrors) {
          if (errorCode !== CODE.notAttempted)
            check(errorCode, `write to ${describePartition({ topic, partition })} in transaction '${id}'`);
        }
      }
    });
  }

  private explained(error: unknown): unknown {
    const id = this.session?.identity?.transactionalId;
    if (!(error instanceof KafkaError && ENDED.test(error.type)) || !id) return error;
    const timeout = `'${TRANSACTION_TIMEOUT.key}' (${this.client.settings.produce.transactionTimeoutMs} ms)`;
    return new KafkaError(
      `Kafka aborted transaction '${id}' while it was being written, most likely for outlasting ${timeout}.`,
      error.type,
      false,
    );
  }
}
