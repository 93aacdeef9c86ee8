import { sum } from "../../../src/common/numbers.js";
import { type AnyJobGraph, isStreamVertex } from "../../../src/planner/job-graph.js";
import type { Metadata } from "../../../src/runtime/checkpoint/stored-state.js";
import type { JobResult } from "../../../src/runtime/cluster/cluster.js";
import type { SimulatedJob } from "../world/client.js";
import { KEY_GROUPS, recordId, ROWS_OF_A_SOURCE_TASK, type SourceSpec } from "../world/random-jobs.js";
import { readCounts } from "../world/stream-task.js";
import type { Transaction, TransactionalTable } from "../world/table.js";
import { world } from "../world/world.js";

const violate = (message: string) => world.violate("every-transaction-commits-once", message);

export function checkNewWriter({ writers }: TransactionalTable, writer: string) {
  if (writers.has(writer)) violate(`The writer ${writer} is started twice.`);
}

/** Asking again is right only for one who has not heard the answer. `confirmed` is what this submission has heard. */
export function checkCommit(transactions: readonly Transaction[], confirmed: ReadonlySet<Transaction>) {
  transactions.forEach((transaction, index) => {
    const { id, state, writer } = transaction;
    const earlier = transactions.slice(0, index);
    if (state === "discarded") violate(`Transaction ${id} is committed after it was discarded.`);
    if (confirmed.has(transaction) || earlier.includes(transaction)) violate(`Transaction ${id} is committed twice.`);
    if (earlier.some((other) => other.writer === writer && other.id > id))
      violate(`Transaction ${id} is out of order.`);
  });
}

/** Each table has each record as often as a path leads to it, and the last checkpoint has counted each as often. */
export function checkStreamOutput({ graph, tables }: SimulatedJob, checkpoint: string) {
  const text = world.files.get(`${checkpoint}/_metadata`)!.toString();
  const { operators }: Metadata = JSON.parse(text.slice(text.indexOf("\n")));
  const reaching: number[][] = [];
  for (const vertex of graph.vertices) {
    const { id, input, sink } = vertex;
    const records = graph.edges.flatMap(({ from, to }) => (to === id ? reaching[from] : []));
    if (input?.kind === "stream-source") records.push(...recordsOf(id, input.spec as SourceSpec));
    reaching.push(records.sort((a, b) => a - b));
    if (isStreamVertex(vertex) && vertex.operators.length > 0) {
      const { uid } = vertex.operators[0]["identity"];
      const counts = readCounts(
        checkpoint,
        operators.find((operator) => operator.uid === uid)!,
      );
      const expected = Array.from(
        { length: KEY_GROUPS },
        (_, group) => records.filter((each) => each % KEY_GROUPS === group).length,
      );
      if (`${counts}` !== `${expected}`) violate(`${graph.name} counted ${counts} in ${uid}, and not ${expected}.`);
    }
    if (sink?.kind !== "stream-table") continue;
    const committed = tables[sink.index].transactions.flatMap((each) =>
      each.state === "committed" ? each.records : [],
    );
    committed.sort((a, b) => a - b);
    if (`${committed}` !== `${records}`) violate(`${graph.name} committed ${committed}, and not ${records}.`);
    // A job that has committed everything only warns if it cannot clean up.
    const mayBeUntidy = world.counts.has("failed storage write") || world.counts.has("failed discard");
    const open = tables[sink.index].transactions.find(({ state }) => state === "prepared");
    if (open && !mayBeUntidy) violate(`${graph.name} left transaction ${open.id} open.`);
  }
}

/** What a batch's sinks are given to commit holds each row once for each path that leads there. */
export function checkBatchOutput({ name, vertices, edges }: AnyJobGraph, result: JobResult) {
  const rows: number[] = [];
  for (const { id, parallelism, sink } of vertices) {
    const inputs = edges.filter(({ to }) => to === id).map(({ from }) => rows[from]);
    rows.push(inputs.length === 0 ? parallelism * ROWS_OF_A_SOURCE_TASK : sum(inputs));
    if (sink === null) continue;
    const prepared = sum(result.prepared(id) as number[]);
    if (prepared !== rows[id]) violate(`${name} would commit ${prepared} rows from v${id}, and not ${rows[id]}.`);
  }
}

function recordsOf(source: number, { splits, records }: SourceSpec): number[] {
  return Array.from({ length: splits * records }, (_, at) => recordId(source, at % splits, Math.floor(at / splits)));
}
