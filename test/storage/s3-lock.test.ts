import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { decodeClaim } from "../../src/runtime/storage/s3-lock.js";

test.each(["s3-lock-v1", "s3-lock-v1-labelled"])("%s names its holder", (name) => {
  const fixture = readFileSync(new URL(`fixtures/${name}.json`, import.meta.url));
  expect(decodeClaim(fixture, "_lock").holder).toMatchObject({ pid: 4711, leadership: { term: 2 } });
});

test.each([
  ['{"format":2,"holder":null}', "_lock has version 2, and this Weir reads up to 1"],
  ["{}", "is not one of Weir's locks"],
  ["null", "is not one of Weir's locks"],
  ['{"holder":', "is not one of Weir's locks"],
])("the lock %s is not taken for a free one", (text, message) => {
  expect(() => decodeClaim(Buffer.from(text), "_lock")).toThrow(message);
});
