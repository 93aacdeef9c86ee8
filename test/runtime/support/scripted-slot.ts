// A real slot, with a connector that counts and misbehaves on request.
import { DataError, SqlError } from "../../../src/common/errors.js";
import { createChain } from "../../../src/runtime/operators/chain.js";
import { serveSlot } from "../../../src/runtime/tasks/slot.js";
import { threadId } from "node:worker_threads";
import { COUNTER } from "./counters.js";

const MISDEEDS = {
  throw: () => Promise.reject(new Error("The disk is on fire")),
  data: () => Promise.reject(new DataError("Division by zero.", { line: 3, column: 7 })),
  sql: () => Promise.reject(new SqlError("Not supported.", { line: 1, column: 2 })),
  exit: () => process.exit(7),
  uncaught: () => new Promise(() => setImmediate(() => JSON.parse("{"))),
  hang: () => new Promise(() => {}),
  spin() {
    for (;;);
  },
};

const count = (context, counter: number) => Atomics.add(context.handle("counters"), counter, 1);

const connector = {
  /** Split `s` holds the numbers from `s * batches * rows` on. */
  async *read({ batches, rows, misdeed, failingAttempts = Infinity }, splits, context) {
    context.warn("Scripted rows.");
    for (const split of splits) {
      for (let batch = 0; batch < batches; batch++) {
        count(context, COUNTER.batchesRead);
        const values = new Float64Array(rows).map((_, row) => (split * batches + batch) * rows + row);
        yield { length: rows, columns: [{ encoding: "number", validity: null, values }] };
        if (misdeed === undefined || context.subtask > 0 || context.attempt >= failingAttempts) continue;
        count(context, COUNTER.misdeeds);
        await MISDEEDS[misdeed]();
      }
    }
  },

  async write({ gated }, context) {
    let rows = 0;
    return {
      async write(batch) {
        count(context, COUNTER.batchesWritten);
        while (gated && Atomics.load(context.handle("counters"), COUNTER.gate) === 0) {
          await new Promise((resolve) => setTimeout(resolve, 2));
        }
        rows += batch.length;
      },
      prepare: async () => ({ rows, subtask: context.subtask, attempt: context.attempt, threadId }),
      abort: () => void count(context, COUNTER.aborts),
    };
  },
};

serveSlot({
  loadConnector: async () => connector as never,
  createChain: (vertex, context) =>
    createChain(vertex, {
      ...context,
      buildFrom: (edge, build) =>
        context.buildFrom(edge, (...args) => (context.warn(`Built ${builds++} in ${threadId}.`), build(...args))),
    }),
});

let builds = 0;
