import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { parseScript } from "../../src/sql/parser/script.js";
import { QUERY_NUMBERS, tpchQuery } from "../../tpch/queries.js";

const { Parser } = createRequire(import.meta.url)("node-sql-parser/build/flinksql");

const distinctSorted = (names: string[]) => [...new Set(names)].sort();

function theirNames(sql: string) {
  try {
    const { tableList, columnList } = new Parser().parse(sql, { database: "flinksql" });
    // Entries look like `select::table::column`, and a star is `(.*)`.
    const names = (entries: string[]) => distinctSorted(entries.map((entry) => entry.split("::")[2]));
    return { tables: names(tableList), columns: names(columnList).filter((name) => name !== "(.*)") };
  } catch {
    return undefined;
  }
}

function ourNames(sql: string) {
  const [tables, columns]: string[][] = [[], []];
  const [{ statement }] = parseScript(sql);
  JSON.stringify(statement, (_, node) => {
    if (node?.kind === "table") tables.push(node.name.at(-1).text);
    if (node?.kind === "reference") columns.push(node.path.at(-1).text);
    return node;
  });
  return { tables: distinctSorted(tables), columns: distinctSorted(columns) };
}

describe("node-sql-parser, as a second opinion on the TPC-H queries", () => {
  const accepted = QUERY_NUMBERS.flatMap((number) => {
    const names = theirNames(tpchQuery(number, 1));
    return names ? [{ number, names }] : [];
  });

  test("accepts all 22, query 3 included", () => {
    expect(accepted).toHaveLength(22);
    expect(accepted.map(({ number }) => number)).toContain(3);
  });

  test.each(accepted)("finds the same tables and columns in query $number", ({ number, names }) => {
    expect(ourNames(tpchQuery(number, 1))).toEqual(names);
  });
});
