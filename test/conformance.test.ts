import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { formatJson } from "../src/cli/formats/json.js";
import { finalTable } from "../src/client/changelog.js";
import { WeirError } from "../src/common/errors.js";
import { openSession } from "./support/sessions.js";

const directory = join(import.meta.dirname, "conformance");

/** What Weir's message must say, so that a case fails for its stated cause and no other. */
const CAUSES = {
  "errors/aggregate-in-where": /aggregate.* WHERE/i,
  "errors/cast-of-bad-string-at-run-time": /cast '.*' to INT/i,
  "errors/cast-timestamp-to-bigint": /cast TIMESTAMP\(3\) to BIGINT/,
  "errors/column-not-in-group-by": /'product'.* GROUP BY/,
  "errors/integer-division-by-zero-at-run-time": /division by zero/i,
  "errors/scalar-subquery-returns-many-rows": /more than one row/,
  "errors/temporal-join-without-primary-key": /primary key/i,
  "errors/unknown-column": /column 'wage'/,
  "errors/unknown-format": /format 'jsonl'/,
  "errors/unknown-function": /function 'STRLEN'/,
  "errors/where-is-not-boolean": /WHERE.* BOOLEAN.* INT/,
  "errors/window-on-column-without-watermark": /ts2.*(watermark|time attribute)|(watermark|time attribute).*ts2/i,
  "errors/wrong-argument-count": /Expected REPLACE\(text, text, text\)/,
  "formats/csv-header-line-fails": /'id'.* INT/,
  "formats/csv-short-row-fails": /expected 3 fields.* only 2/,
  "formats/json-iso-timestamp-under-default-standard-fails": /'2024-02-29T01:02:03.456' as TIMESTAMP/,
};

const cases = readdirSync(directory, { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".sql"))
  .map((file) => file.slice(0, -".sql".length).replaceAll("\\", "/"))
  .sort();

async function run(text) {
  let result;
  for (const statement of openSession({ directory }).prepare({ text })) result = await statement.execute({});
  return JSON.parse(await readAll(formatJson(finalTable(result))));
}

/** The order of an object's keys means nothing. */
function canonical(row) {
  const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
  return JSON.stringify(row, (_, value) => (isObject(value) ? Object.entries(value).sort() : value));
}

describe("conformance", () => {
  for (const name of cases) {
    const text = readFileSync(join(directory, `${name}.sql`), "utf8");
    const expected = JSON.parse(readFileSync(join(directory, `${name}.expected.json`), "utf8"));

    if ("error" in expected) {
      test(name, async () => {
        const error = await run(text).catch((thrown) => thrown);
        expect(error).toBeInstanceOf(WeirError);
        expect(CAUSES).toHaveProperty([name]);
        expect(error.message.split("\n  at ")[0], expected.error).toMatch(CAUSES[name]);
      });
    } else {
      test(name, async () => {
        const { columns, rows } = await run(text);
        const arrange = (all) =>
          expected.ordered ? all : all.toSorted((a, b) => (canonical(a) < canonical(b) ? -1 : 1));
        expect(columns).toEqual(expected.columns);
        expect(arrange(rows)).toEqual(arrange(expected.rows));
      });
    }
  }
});
