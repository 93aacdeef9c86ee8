import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { CancelledError, SqlError } from "../../../common/errors.js";
import { addressText, BrokerConnection } from "./connection.js";
import { check, isRetriable, KafkaError, UNREACHABLE } from "./errors.js";
import type { Call } from "./kafkajs.js";
import {
  type CoordinatorKind,
  describePartition,
  findCoordinator,
  metadata,
  type Metadata,
  type Partition,
  partitionId,
} from "./requests.js";
import type { Address, ClientSettings } from "./settings.js";

/** How long trouble may last before it is an error. */
export interface Patience {
  /** For a broker that cannot be reached. */
  readonly unreachableMs: number;
  /** For a broker that asks for another try, as while it elects a leader. */
  readonly busyMs: number;
  /** Told once trouble has lasted a while. */
  readonly warn?: (message: string) => void;
}

/** For someone who is waiting for an answer. */
export const IMPATIENT: Patience = { unreachableMs: 500, busyMs: 30_000 };

export const patientFor = (ms: number, warn?: Patience["warn"]): Patience => ({ unreachableMs: ms, busyMs: ms, warn });

const WARN_AFTER_MS = 5000;

/** A run of failures of one thing. */
export class Trouble {
  private since?: number;
  private warned = false;
  private pauseMs = 5;

  constructor(private readonly patience: Patience) {}

  /** Throws the error unless another try is due, and otherwise says how long to pause before it. */
  endure(error: unknown): number {
    if (!isRetriable(error)) throw error;
    const lastedMs = performance.now() - (this.since ??= performance.now());
    if (lastedMs >= this.patience[error.type === UNREACHABLE ? "unreachableMs" : "busyMs"]) throw error;
    if (lastedMs >= WARN_AFTER_MS && !this.warned) {
      this.warned = true;
      this.patience.warn?.(`${error.message} Still trying.`);
    }
    return (this.pauseMs = Math.min(2 * this.pauseMs, 500));
  }
}

/** Knows a cluster's brokers, and who leads what. It connects when it is first used. */
export class KafkaClient {
  private readonly connections = new Map<string, BrokerConnection>();
  private readonly leaders = new Map<string, Address>();
  private readonly coordinators = new Map<CoordinatorKind, { id: string; address: Address }>();
  private readonly closing = new AbortController();
  brokers: readonly Address[] = [];

  constructor(
    readonly settings: ClientSettings,
    readonly patience: Patience,
    private readonly closedBy?: AbortSignal,
  ) {
    setMaxListeners(0, this.signal);
    if (closedBy?.aborted) this.close();
    closedBy?.addEventListener("abort", this.close);
  }

  get signal(): AbortSignal {
    return this.closing.signal;
  }

  /** Every wait ends with a `CancelledError`. */
  readonly close = (): void => {
    this.closedBy?.removeEventListener("abort", this.close);
    this.closing.abort(new CancelledError());
    for (const connection of this.connections.values()) connection.close(new CancelledError());
  };

  async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** Repeats an action while it meets passing trouble, each time looking up afresh whom to ask. */
  async retry<T>(action: () => Promise<T>): Promise<T> {
    for (const trouble = new Trouble(this.patience); ;) {
      try {
        return await action();
      } catch (error) {
        await this.pause(trouble.endure(error));
        this.forgetRoutes();
      }
    }
  }

  forgetRoutes(): void {
    this.leaders.clear();
    this.coordinators.clear();
  }

  /** A broker answers a connection's requests in order, so a fetch, which may wait, has a connection of its own. */
  async send<Answer>(address: Address, call: Call<Answer>, waitMs?: number): Promise<Answer> {
    this.signal.throwIfAborted();
    const key = `${addressText(address)}${waitMs === undefined ? "" : " fetch"}`;
    let connection = this.connections.get(key);
    if (connection === undefined || connection.failure !== undefined) {
      connection = new BrokerConnection({ host: address.host, port: address.port }, this.settings);
      this.connections.set(key, connection);
    }
    return connection.send(call, waitMs);
  }

  /** Asks a broker that is connected, or else takes the first answer of the bootstrap servers and some others. */
  async sendToAny<Answer>(call: Call<Answer>): Promise<Answer> {
    const known = new Map([...this.settings.servers, ...this.brokers.slice(0, 3)].map((at) => [addressText(at), at]));
    const connected = [...known].find(([name]) => this.connections.get(name)?.isWorking);
    if (connected !== undefined) return this.send(connected[1], call);
    return Promise.any([...known.values()].map((address) => this.send(address, call))).catch((all: AggregateError) => {
      const errors = all.errors as Error[];
      throw errors.find((error) => !isRetriable(error)) ?? errors[0];
    });
  }

  /** Of these topics, or of all if none is named. */
  async describe(topics: readonly string[], create = false): Promise<Metadata["topicMetadata"]> {
    const { brokers, topicMetadata } = await this.sendToAny(metadata(topics, create));
    const byId = new Map(brokers.map((broker) => [broker.nodeId, broker]));
    if (brokers.length > 0) this.brokers = brokers;
    for (const { topic, partitionMetadata } of topicMetadata) {
      for (const { partitionId: partition, leader } of partitionMetadata) {
        const address = byId.get(leader);
        if (address === undefined) this.leaders.delete(partitionId({ topic, partition }));
        else this.leaders.set(partitionId({ topic, partition }), address);
      }
    }
    return topicMetadata;
  }

  leaderOf(partition: Partition): Address | undefined {
    return this.leaders.get(partitionId(partition));
  }

  /** Runs an action for each leader's share of the partitions. It waits for all before it throws for any. */
  async atLeaders<Entry extends Partition>(
    partitions: readonly Entry[],
    action: (leader: Address, share: Entry[]) => Promise<void>,
  ): Promise<void> {
    const unknown = partitions.filter((partition) => this.leaderOf(partition) === undefined);
    if (unknown.length > 0) await this.describe([...new Set(unknown.map(({ topic }) => topic))]);
    const shares = new Map<string, { leader?: Address; share: Entry[] }>();
    for (const partition of partitions) {
      const leader = this.leaderOf(partition);
      const name = leader === undefined ? "" : addressText(leader);
      if (shares.get(name)?.share.push(partition) === undefined) shares.set(name, { leader, share: [partition] });
    }
    const outcomes = await Promise.allSettled(
      [...shares.values()].map(({ leader, share }) =>
        leader ? action(leader, share) : Promise.reject(noLeader(share[0])),
      ),
    );
    const errors = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason as Error] : []));
    if (errors.length > 0) throw errors.find((error) => !isRetriable(error)) ?? errors[0];
  }

  async sendToCoordinator<Answer>(kind: CoordinatorKind, id: string, call: Call<Answer>): Promise<Answer> {
    let known = this.coordinators.get(kind);
    if (known?.id !== id) {
      const { errorCode, coordinator } = await this.sendToAny(findCoordinator(kind, id));
      check(errorCode, `find the coordinator of ${kind} '${id}'`);
      this.coordinators.set(kind, (known = { id, address: coordinator }));
    }
    return this.send(known.address, call);
  }
}

export function noLeader(partition: Partition): KafkaError {
  const message = `Kafka has no leader for ${describePartition(partition)}: it is offline or was deleted.`;
  return new KafkaError(message, "LEADER_NOT_AVAILABLE", true);
}

/** For planning and commands, where any trouble is the statement's error and nothing tries again. */
export async function withClient<T>(settings: ClientSettings, use: (client: KafkaClient) => Promise<T>): Promise<T> {
  const client = new KafkaClient(settings, IMPATIENT);
  try {
    return await use(client);
  } catch (error) {
    throw error instanceof KafkaError ? new SqlError(error.message) : error;
  } finally {
    client.close();
  }
}
