import { DataError, JobError, SqlError } from "../../../common/errors.js";
import type { KafkaClient } from "../protocol/client.js";
import { check, CODE, KafkaError } from "../protocol/errors.js";
import {
  describePartition,
  commitTxn,
  fetch,
  initProducerId,
  listOpenTransactions,
  type ProducerIdentity,
} from "../protocol/requests.js";
import { TRANSACTION_TIMEOUT } from "../protocol/settings.js";
import { producerIdOf, selectBatches } from "../records/read-batches.js";

/** What a producer wrote to one partition, and from which offset on. */
export type Written = {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  readonly count: number;
};

/** All that any process needs to commit it. Checkpoints store this. */
export type Transaction = ProducerIdentity & { readonly written: readonly Written[] };

const ABORTED = /^(INVALID_PRODUCER_EPOCH|PRODUCER_FENCED|INVALID_TXN_STATE)$/;
const FORGOTTEN = "INVALID_PRODUCER_ID_MAPPING";
const MAX_NAMED = 5;

/** For a transactional id, this aborts what was open under it and shuts out whoever had it. Its first epoch is 0. */
export function claimProducerId(
  client: KafkaClient,
  transactionalId: string | null,
  onRequest?: () => void,
): Promise<ProducerIdentity> {
  const timeoutMs = client.settings.produce.transactionTimeoutMs;
  const call = initProducerId(transactionalId, timeoutMs);
  return client.retry(async () => {
    onRequest?.();
    const { errorCode, producerId, producerEpoch } = await (transactionalId === null
      ? client.sendToAny(call)
      : client.sendToCoordinator("transaction", transactionalId, call));
    if (errorCode === CODE.invalidTransactionTimeout) {
      throw new SqlError(
        `Option '${TRANSACTION_TIMEOUT.key}' is ${timeoutMs}, which is more than the broker's transaction.max.timeout.ms. Lower the one or raise the other.`,
      );
    }
    check(errorCode, transactionalId === null ? "start a producer" : `start transaction '${transactionalId}'`);
    return { transactionalId, producerId, producerEpoch };
  });
}

/**
 * Aborting a series uses up its next id as well. A stalled writer that wakes up learns from that that it was replaced,
 * before it opens a transaction that would hold consumers back until it timed out.
 */
export async function claimUnusedId(client: KafkaClient, transactionalId: string | null): Promise<ProducerIdentity> {
  let requests = 0;
  const identity = await claimProducerId(client, transactionalId, () => requests++);
  if (transactionalId === null || identity.producerEpoch < requests) return identity;
  throw new JobError(`Transaction '${transactionalId}' was aborted before it began, so this writer has been replaced.`);
}

function commit(client: KafkaClient, producer: ProducerIdentity): Promise<void> {
  const id = producer.transactionalId ?? "";
  return client.retry(async () => {
    const { errorCode } = await client.sendToCoordinator("transaction", id, commitTxn(producer));
    check(errorCode, `commit transaction '${id}'`);
  });
}

/** Commits in order, and resolves once consumers can see the result. Repeating it does no harm. */
export async function commitTransactions(client: KafkaClient, transactions: readonly Transaction[]): Promise<void> {
  const committed: Transaction[] = [];
  const losses: string[] = [];
  for (const transaction of transactions) {
    try {
      await commit(client, transaction);
      committed.push(transaction);
    } catch (error) {
      if (!(error instanceof KafkaError && (ABORTED.test(error.type) || error.type === FORGOTTEN))) throw error;
      // The rest are still committed, or they would be lost as well.
      if (!(await isInLog(client, transaction))) losses.push(describeLoss(transaction, error.type === FORGOTTEN));
    }
  }
  if (losses.length > 0) {
    const timeout = `'${TRANSACTION_TIMEOUT.key}' (${client.settings.produce.transactionTimeoutMs} ms)`;
    throw new DataError(
      `${listed(losses, " ")} A transaction must be committed within ${timeout}, outages included. Only starting the job afresh writes these rows again.`,
    );
  }
  // A broker answers a first commit before it has marked the partitions, but a second only after.
  for (const transaction of committed) await commit(client, transaction);
}

/** Whether the topic itself shows it as committed, although its coordinator no longer says so, as after a week. */
async function isInLog(client: KafkaClient, { producerId, written }: Transaction): Promise<boolean> {
  const [first] = written;
  const settings = { ...client.settings.fetch, committed: true, maxWaitMs: 0, partitionBytes: 1 };
  let found = false;
  await client.retry(() =>
    client.atLeaders([first], async (leader) => {
      const [{ errorCode, data, aborted }] = (await client.send(leader, fetch([first], settings))).partitions;
      if (errorCode !== CODE.offsetOutOfRange) check(errorCode, `read ${describePartition(first)}`);
      const { batches } = selectBatches(data, { start: first.offset, end: first.offset + 1 }, aborted);
      found = batches.some((batch) => producerIdOf(batch) === BigInt(producerId));
    }),
  );
  return found;
}

function describeLoss({ transactionalId, written }: Transaction, forgotten: boolean): string {
  const places = listed(
    written.map((part) => `${part.count} in ${describePartition(part)} from offset ${part.offset}`),
    ", ",
  );
  return forgotten
    ? `Kafka no longer knows transaction '${transactionalId}', so its messages may be lost: ${places}.`
    : `Kafka aborted transaction '${transactionalId}' before it was committed, so its messages are lost: ${places}.`;
}

function listed(items: readonly string[], separator: string): string {
  return [
    ...items.slice(0, MAX_NAMED),
    ...(items.length > MAX_NAMED ? [`(${items.length - MAX_NAMED} more)`] : []),
  ].join(separator);
}

/** A writer numbers its transactions without gaps. */
export const transactionId = (series: string, number: number): string => `${series}-${number}`;

/** Aborts a series from `first` on, up to the first id that was never used. */
export async function abortSeries(client: KafkaClient, series: string, first: number): Promise<void> {
  for (let number = first; (await claimProducerId(client, transactionId(series, number))).producerEpoch > 0;) number++;
}

export function openTransactionIds(client: KafkaClient): Promise<string[]> {
  return client.retry(async () => {
    await client.describe([]);
    const answers = await Promise.all(client.brokers.map((broker) => client.send(broker, listOpenTransactions())));
    return answers.flatMap(({ errorCode, ids }) => (check(errorCode, "list transactions"), ids));
  });
}

/** Aborts the open transactions whose ids start with a prefix. */
export async function abortOpen(client: KafkaClient, prefix: string): Promise<void> {
  for (const id of await openTransactionIds(client)) {
    if (id.startsWith(prefix)) await claimProducerId(client, id);
  }
}
