import type { Json } from "../../../src/common/json.js";
import type { StreamSink, WriterId } from "../../../src/connectors/stream-connector.js";
import { checkCommit, checkNewWriter } from "../checkers/every-transaction-commits-once.js";
import { world } from "./world.js";

export interface Transaction {
  readonly id: number;
  readonly writer: string;
  readonly records: readonly number[];
  state: "prepared" | "committed" | "discarded";
}

const nameOf = ({ job, attempt, subtask }: WriterId) => `${job}-${attempt}-${subtask}`;

/** A destination with transactions, which outlives every process. */
export class TransactionalTable {
  readonly transactions: Transaction[] = [];
  readonly writers = new Set<string>();
  /** As in Kafka, a writer that has been discarded but is still alive can leave nothing more. */
  private readonly fenced = new Set<string>();

  open(writer: WriterId) {
    checkNewWriter(this, nameOf(writer));
    this.writers.add(nameOf(writer));
  }

  prepare(id: WriterId, records: readonly number[]): number {
    const writer = nameOf(id);
    const state = this.fenced.has(writer) ? "discarded" : "prepared";
    return this.transactions.push({ id: this.transactions.length, writer, records, state }) - 1;
  }

  /** For one submission of the job. */
  sink(): StreamSink {
    const confirmed = new Set<Transaction>();
    const commit = (prepared: readonly Json[]) => {
      const transactions = prepared.flatMap((id) => (id === null ? [] : this.transactions[id as number]));
      if (world.trace) world.log(`commit ${JSON.stringify(transactions)}`);
      checkCommit(transactions, confirmed);
      // It may fail before the first, after some, or after all, when only the answer is lost.
      const fails = world.strikes("failed commit");
      for (const transaction of fails ? transactions.slice(0, world.between(0, transactions.length)) : transactions) {
        world.count(transaction.state === "committed" ? "commit asked for again" : "transaction committed");
        transaction.state = "committed";
      }
      if (fails) throw new Error("the simulated sink failed");
      for (const transaction of transactions) confirmed.add(transaction);
    };
    const discard = (writers: readonly WriterId[]) => {
      if (world.strikes("failed discard")) throw new Error("the simulated sink failed");
      if (world.trace) world.log(`discard ${writers.map(nameOf).join(" ")}`);
      for (const writer of writers) this.fenced.add(nameOf(writer));
      for (const each of this.transactions)
        if (each.state === "prepared" && this.fenced.has(each.writer)) each.state = "discarded";
    };
    return {
      connector: "simulated",
      spec: null,
      accepts: "insert-only",
      guarantee: "exactly-once",
      commit: (prepared) => world.request(() => commit(prepared)),
      discard: (writers) => world.request(() => discard(writers)),
      close: async () => {},
    };
  }
}
