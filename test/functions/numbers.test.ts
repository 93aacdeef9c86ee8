import fc from "fast-check";
import { expect, test } from "vitest";
import { fromDouble, rescale, toDouble } from "../../src/data/decimal.js";
import { exact } from "../../src/data/exact.js";
import { formatDecimal, formatDouble, formatFloat, parseDecimal, parseDouble } from "../../src/data/text/numbers.js";
import { decimal } from "../../src/data/types.js";
import { power } from "../../src/functions/scalar/power.js";

const seeded = { seed: 1, numRuns: 1000 };
const scales = fc.integer({ min: 0, max: 38 });
const unscaled = fc.bigInt({ min: -(10n ** 38n) + 1n, max: 10n ** 38n - 1n }).map(exact);

test("parsing a decimal rounds as rescaling does", () => {
  fc.assert(
    fc.property(unscaled, scales, scales, (value, first, second) => {
      const [from, to] = [Math.max(first, second), Math.min(first, second)];
      expect(parseDecimal(formatDecimal(value, from), decimal(38, to))).toBe(rescale(value, from, to));
    }),
    seeded,
  );
});

test("a decimal with an absurd exponent or length is settled without expanding it", () => {
  const parse = (text: string) => parseDecimal(text, decimal(5, 2));
  expect(["1e999999999999", "1e-999999999999", `0.${"9".repeat(1e6)}`, "1e"].map(parse)).toEqual([
    null,
    0,
    100,
    undefined,
  ]);
});

test("a decimal of up to 15 digits survives a trip through a double", () => {
  fc.assert(
    fc.property(fc.integer({ min: -1e15 + 1, max: 1e15 - 1 }), scales, (value, scale) => {
      expect(fromDouble(toDouble(value, scale), scale)).toBe(value);
    }),
    seeded,
  );
});

test("doubles and floats survive printing and parsing", () => {
  fc.assert(
    fc.property(fc.double(), fc.float(), (double, float) => {
      expect(parseDouble(formatDouble(double))).toBe(double);
      expect(Math.fround(parseDouble(formatFloat(float))!)).toBe(float);
    }),
    seeded,
  );
});

test("whole powers are rounded correctly", () => {
  fc.assert(
    fc.property(fc.integer({ min: -1000, max: 1000 }), fc.integer({ min: 0, max: 60 }), (base, exponent) => {
      expect(power(base, exponent)).toBe(Number(BigInt(base) ** BigInt(exponent)));
    }),
    seeded,
  );
  for (let exponent = 1; exponent < 250; exponent++) expect(power(10, -exponent)).toBe(Number(`1e-${exponent}`));
});
