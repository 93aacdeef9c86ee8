import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Pace } from "../../src/connectors/datagen/pace.js";
import { needsStream } from "../../src/connectors/registry.js";
import { BIGINT, INT } from "../../src/data/types.js";
import { planStream, type Positions } from "./stream-support.js";
import { fieldsOf, planningContext, tableOf } from "./support.js";

describe("datagen", () => {
  test("loses and repeats no value of a sequence, however it is restored", async () => {
    const start = 2n ** 63n - 30_000n;
    const table = tableOf(fieldsOf({ id: BIGINT }), {
      connector: "datagen",
      "rows-per-second": "1000000000",
      "fields.id.kind": "sequence",
      "fields.id.start": `${start}`,
      "fields.id.end": `${2n ** 63n - 1n}`,
    });
    const stream = await planStream(table, planningContext());
    const runs = fc.array(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 3 })), { maxLength: 4 });
    const property = fc.asyncProperty(runs, async (stops) => {
      let positions: Positions | null = null;
      const times = new Uint8Array(30_000);
      for (const [parallelism, events] of [...stops, [3, Infinity]]) {
        const run = await stream.run(parallelism, positions, events);
        positions = run.positions;
        for (const [id] of run.rows) times[Number((id as bigint) - start)]++;
      }
      expect(new Set(times)).toEqual(new Set([1]));
    });
    await fc.assert(property, { seed: 1, numRuns: 8 });
  });

  test("without an end is a stream, whose wait ends with its task", async () => {
    const table = tableOf(fieldsOf({ id: INT }), { connector: "datagen", "rows-per-second": "1" });
    const stop = new AbortController();
    const reader = (await planStream(table, planningContext())).reader({ signal: stop.signal });
    await reader.read(() => reader.events.length === 3);
    expect(reader.events.map(({ kind }) => kind)).toEqual(["assigned", "rows", "caught-up"]);
    stop.abort();
    await expect(reader.read()).rejects.toThrow(/abort/);
    expect(await needsStream(table)).toBe(true);
  });

  test("keeps its rate, and makes up for at most a second", () => {
    const clock = vi.spyOn(performance, "now").mockReturnValue(0);
    onTestFinished(() => clock.mockRestore());
    const pace = new Pace(100);
    const granted = [0, 5, 255, 1000, 60_000].map((ms) => (clock.mockReturnValue(ms), pace.take(1000)));
    expect(granted).toEqual([1, 0, 25, 75, 101]);
  });
});
