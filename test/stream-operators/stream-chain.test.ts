import { expect, test } from "vitest";
import { batchOf } from "../../src/data/builders.js";
import { readRows } from "../../src/data/read.js";
import { timestamp, typesOf } from "../../src/data/types.js";
import { call } from "../../src/expr/build.js";
import { createStreamChain } from "../../src/runtime/operators/stream/stream-chain.js";
import { aggregate } from "./aggregate-calls.js";
import { column, contextOf } from "./tasks.js";

const timeColumn = (name) => column(name, timestamp(3));
const ts = timeColumn("ts");
const input = (...times) =>
  batchOf(
    [ts.type],
    times.map((time) => [time]),
  );

function project(name, expr) {
  const output = column(name, expr.type);
  return { kind: "project", assignments: [{ output, expr }], output };
}

function tumble(uid, time, sizeMs) {
  const count = aggregate("COUNT", []);
  return {
    ...{ kind: "window-aggregate", identity: { uid, shape: {} }, ttlMs: 0, groupBy: [], aggregates: [count] },
    windows: {
      kind: "assigned",
      time: { column: time, domain: "event" },
      shape: { kind: "tumble", sizeMs, offsetMs: 0 },
    },
    inputs: [{ columns: [time], keys: [], rowKind: null }],
    output: { columns: [count.output, timeColumn("start"), timeColumn("end")], rowKind: null },
  };
}

async function chainOf(operators, outputColumns, overrides) {
  const chain = await createStreamChain({ inputColumns: [ts], operators, outputColumns }, contextOf(overrides));
  return { chain, rows: (batches) => [...batches].flatMap((batch) => readRows(batch, typesOf(outputColumns))) };
}

test("CURRENT_WATERMARK is NULL before any, and PROCTIME reads the task's clock", async () => {
  const steps = [project("watermark", call("CURRENT_WATERMARK", [ts])), project("now", call("PROCTIME", []))];
  const { chain, rows } = await chainOf(
    steps,
    steps.map((step) => step.output),
    { nowMs: () => 77 },
  );
  expect(rows(chain.process(input(1), 0))).toEqual([[null, 77]]);
  expect([rows(chain.advance(5)), rows(chain.advance(3)), chain.outputWatermark]).toEqual([[], [], 5]);
  expect(rows(chain.process(input(1), 0))).toEqual([[5, 77]]);
});

test("the rows that a watermark fires reach the next operator before it does", async () => {
  const fine = tumble("fine", ts, 10);
  const coarse = tumble("coarse", fine.output.columns[1], 20);
  const seen = project("watermark", call("CURRENT_WATERMARK", [coarse.output.columns[1]]));
  const { chain, rows } = await chainOf([fine, coarse, seen], [...coarse.output.columns, seen.output]);
  expect([rows(chain.process(input(1, 2, 15, 25), 0)), rows(chain.advance(4))]).toEqual([[], []]);
  expect(rows(chain.advance(19))).toEqual([[2, 0, 20, 4]]);
  expect(chain.outputWatermark).toBe(19);
});

test("a restored operator keeps its watermark, and fires what that had passed before sending it on", async () => {
  const window = tumble("window", ts, 10);
  const late = [];
  const start = () => chainOf([window], window.output.columns, { countLate: (...args) => late.push(args) });
  const before = await start();
  before.rows(before.chain.process(input(1), 0));

  const { chain, rows } = await start();
  chain.restore(new Map([["window", { ...before.chain.snapshot().get("window"), watermark: 12 }]]));
  expect(chain.outputWatermark).toBe(-Infinity);
  expect([rows(chain.advance(0)), chain.outputWatermark]).toEqual([[[1, 0, 10]], 12]);
  expect([rows(chain.process(input(2), 0)), late]).toEqual([[], [["window", 1]]]);
});
