import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { WeirError } from "../../src/common/errors.js";
import * as types from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import { findScalarFunction, functionNames } from "../../src/functions/registry.js";

test("the manual names every function", () => {
  const manual = readFileSync(new URL("../../docs/functions.md", import.meta.url), "utf8");
  const listed = manual.slice(0, manual.indexOf("## Missing"));
  expect(functionNames().filter((name) => !new RegExp(`\`${name}\\b`).test(listed))).toEqual([]);
});

const SAMPLES: [types.SqlType, Value][] = [
  [types.STRING, ""],
  [types.STRING, "(%\\'😀"],
  [types.INT, -1],
  [types.BIGINT, 2n ** 63n - 1n],
  [types.decimal(38, 2), -(10n ** 37n)],
  [types.DOUBLE, NaN],
  [types.BYTES, Uint8Array.of(255)],
  [types.timestampLtz(9), -(10n ** 18n)],
  [types.arrayOf(types.INT), [null, 1]],
];

test("no function crashes on awkward arguments", () => {
  const context = { timeZone: "Europe/London", startMs: 0, warn() {} };
  const lists: (typeof SAMPLES)[] = [[]];
  for (const list of lists) if (list.length < 3) lists.push(...SAMPLES.map((sample) => [...list, sample]));
  const crashes = [];
  let calls = 0;
  for (const definition of functionNames().flatMap((name) => findScalarFunction(name) ?? [])) {
    for (const list of lists) {
      const args = list.map(([type]) => ({ type }));
      try {
        const { parameters, result } = definition.resolve(args);
        if (!parameters.every((type, index) => types.sameType(type, args[index].type))) continue;
        const value = definition.implement({ args, result }, context)(...(list.map(([, sample]) => sample) as never[]));
        if (value === undefined) throw new Error("no value");
        calls++;
      } catch (error) {
        if (!(error instanceof WeirError))
          crashes.push(`${definition.name}(${list.map(([, sample]) => sample)}): ${error}`);
      }
    }
  }
  expect(crashes).toEqual([]);
  expect(calls).toBeGreaterThan(1000);
});
