// A real slot, with a connector that a test steers, and operators whose results are easy to predict.
import { setTimeout as delay } from "node:timers/promises";
import { batchOf } from "../../../src/data/builders.js";
import { hashRows } from "../../../src/data/hash.js";
import { keyGroupOf } from "../../../src/data/key-groups.js";
import { readRows } from "../../../src/data/read.js";
import { BIGINT } from "../../../src/data/types.js";
import { createChain } from "../../../src/runtime/operators/chain.js";
import { createStreamChain } from "../../../src/runtime/operators/stream/stream-chain.js";
import { serveSlot } from "../../../src/runtime/tasks/slot.js";
import { CONTROL } from "./controls.js";

const TYPES = [BIGINT, BIGINT];
const rowsOf = (batch) => readRows(batch, TYPES) as number[][];

/** Row `i` of a split is its key `i % keys`, and its time: `times[i]`, or else a number that no other row has. */
async function* numbers({ splits, rows, keys = 7, batch = 5, times }, context) {
  const controls = context.handle("controls");
  const own = [...Array(splits).keys()].filter((split) => split % context.parallelism === context.subtask);
  const positions = new Map(own.map((split) => [`split ${split}`, context.restored?.get(`split ${split}`) ?? 0]));
  yield { kind: "assigned", positions: new Map(positions) };
  while (positions.size > 0) {
    let hasRead = false;
    for (const [split, start] of positions) {
      const index = Number(split.slice("split ".length));
      if (index === 0 && Atomics.load(controls, CONTROL.faults) > 0) {
        Atomics.sub(controls, CONTROL.faults, 1);
        throw new Error("The line is down");
      }
      const position = Math.min(start + batch, rows ?? Infinity, Atomics.load(controls, CONTROL.available + index));
      if (position > start) {
        const at = Array.from({ length: position - start }, (_, row) => start + row);
        const values = at.map((row) => [row % keys, times?.[row] ?? row * splits + index]);
        Atomics.add(controls, CONTROL.batchesRead, 1);
        positions.set(split, position);
        hasRead = true;
        yield { kind: "rows", split, batch: batchOf(TYPES, values), position, lag: rows && rows - position };
      } else if (start === rows) {
        positions.delete(split);
        yield { kind: "finished", split, position: start };
      } else {
        yield { kind: "caught-up", split };
      }
    }
    if (!hasRead && positions.size > 0) await delay(3, undefined, { signal: context.signal });
  }
}

const connector = {
  readStream(spec, context) {
    const controls = context.handle("controls");
    async function* events() {
      Atomics.add(controls, CONTROL.openReaders, 1);
      try {
        yield* numbers(spec, context);
      } finally {
        Atomics.sub(controls, CONTROL.openReaders, 1);
      }
    }
    const checkpointed = async (positions) => {
      Atomics.store(
        controls,
        CONTROL.checkpointed,
        [...positions.values()].reduce((a, b) => a + b, 0),
      );
    };
    return { events: events(), checkpointed };
  },

  async writeStream(_spec, { writer, signal, handle, count }) {
    const controls = handle("controls");
    Atomics.add(controls, CONTROL.openWriters, 1);
    const rows: number[][] = [];
    let sequence = 0;
    return {
      async write(batch) {
        while (Atomics.load(controls, CONTROL.isSinkStalled) !== 0) await delay(3, undefined, { signal });
        count("written", batch.length);
        rows.push(...rowsOf(batch));
      },
      prepare: async () => ({ writer, sequence: sequence++, rows: rows.splice(0) }),
      close: async () => void Atomics.sub(controls, CONTROL.openWriters, 1),
    };
  },
};

/** Gives each row's key and how often it has been seen. With `dropsLate`, its time instead, unless that has passed. */
function countingChain({ identity: { uid }, limit = Infinity, dropsLate, showsWatermarks }, context) {
  const counts = new Map<number, number>();
  const groupOf = (key: number) =>
    keyGroupOf(hashRows(batchOf([BIGINT], [[key]]).columns, [BIGINT], 1)[0], context.keyGroups);
  return {
    outputWatermark: -Infinity,
    get satisfied() {
      return [...counts.values()].reduce((a, b) => a + b, 0) >= limit;
    },
    *process(batch) {
      const output: number[][] = [];
      for (const [key, time] of rowsOf(batch)) {
        if (this.satisfied) break;
        if (dropsLate && time < this.outputWatermark) {
          context.countLate(uid, 1);
          continue;
        }
        counts.set(key, (counts.get(key) ?? 0) + 1);
        output.push([key, dropsLate ? time : counts.get(key)!]);
      }
      if (!showsWatermarks) yield batchOf(TYPES, output);
    },
    *advance(watermark: number) {
      this.outputWatermark = Math.max(this.outputWatermark, watermark);
      if (showsWatermarks) yield batchOf(TYPES, [[0, watermark === Infinity ? -1 : watermark]]);
    },
    tick: () => [],
    snapshot() {
      const groups = new Map<number, number[][]>();
      for (const entry of counts) groups.set(groupOf(entry[0]), [...(groups.get(groupOf(entry[0])) ?? []), entry]);
      const keyGroups = new Map([...groups].map(([group, entries]) => [group, Buffer.from(JSON.stringify(entries))]));
      return new Map([[uid, { watermark: this.outputWatermark, keyGroups }]]);
    },
    restore(snapshots) {
      this.outputWatermark = snapshots.get(uid)?.watermark ?? -Infinity;
      for (const bytes of snapshots.get(uid)?.keyGroups.values() ?? []) {
        for (const [key, count] of JSON.parse(Buffer.from(bytes).toString())) counts.set(key, count);
      }
    },
  };
}

serveSlot({
  loadConnector: async () => connector as never,
  createChain,
  async createStreamChain(vertex, context) {
    const [first] = vertex.operators;
    return first && "identity" in first ? countingChain(first as never, context) : createStreamChain(vertex, context);
  },
});
