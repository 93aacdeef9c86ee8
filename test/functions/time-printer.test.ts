import fc from "fast-check";
import { expect, test } from "vitest";
import { timeZoneNamed } from "../../src/data/time/zones.js";
import { compileTimePrinter } from "../../src/functions/patterns/time-printer.js";

test("a printer gives what a new one would, whatever it printed before", () => {
  const zones = ["Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe"].map(timeZoneNamed);
  const letters = fc.array(fc.constantFrom(..."GyuYQMLwWFDdEeaHkKhmsSAnX"), { minLength: 1, maxLength: 2 });
  const step = fc.tuple(fc.integer({ min: -70, max: 70 }), fc.constantFrom(1, 1000, 60_000, 3_600_000));
  const starts = fc.constantFrom(0, Date.UTC(2024, 9, 27, 1), Date.UTC(2024, 11, 31, 23));
  const property = fc.property(
    letters,
    fc.constantFrom(...zones),
    starts,
    fc.array(step),
    (fields, zone, ms, steps) => {
      const newPrinter = () => compileTimePrinter(fields.join(" "), "modern", zone);
      const print = newPrinter();
      for (const [count, unit] of steps) expect(print((ms += count * unit), 0)).toBe(newPrinter()(ms, 0));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
