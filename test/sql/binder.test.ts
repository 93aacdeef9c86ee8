import { describe, expect, test, vi } from "vitest";
import { BIGINT, char, INT } from "../../src/data/types.js";
import { literal } from "../../src/expr/literal.js";
import { Catalog } from "../../src/sql/catalog/catalog.js";
import { maskedValue } from "../../src/sql/catalog/secrets.js";
import type { LogicalPlan } from "../../src/sql/logical-plan.js";
import { inputsOf } from "../../src/sql/plan-structure.js";
import { QUERY_NUMBERS, tpchQuery } from "../../tpch/queries.js";
import { fileTableDefinitions } from "../../tpch/schema.js";
import { bindQuery, bindScript } from "./support/bind.js";

const nodesOf = (plan: LogicalPlan): LogicalPlan[] => [plan, ...inputsOf(plan).flatMap(nodesOf)];
const nodesOfKind = (plan: LogicalPlan, kind: LogicalPlan["kind"]) =>
  nodesOf(plan).filter((node) => node.kind === kind);

test.each(QUERY_NUMBERS)("TPC-H query %i binds to a well-formed plan", async (number) => {
  const { output } = await bindQuery(`${fileTableDefinitions("data")}; ${tpchQuery(number, 1)}`);
  expect(output.length).toBeGreaterThan(0);
});

test("equal aggregates are computed once, and windows of one order share a node", async () => {
  const { plan } = await bindQuery(`
    SELECT SUM(n) + 1, RANK() OVER w, MAX(SUM(n)) OVER (w ROWS 1 PRECEDING) FROM 'a.csv'
    GROUP BY n HAVING sum(N) > 0 WINDOW w AS (ORDER BY n)`);
  expect(nodesOfKind(plan, "aggregate")).toMatchObject([{ aggregates: { length: 1 } }]);
  expect(nodesOfKind(plan, "over")).toMatchObject([{ calls: { length: 2 } }]);
});

test("parameters are values, in order, wherever a constant may stand", async () => {
  const text = "'; DROP TABLE t; --";
  const parameters = [literal(char(text.length), text), literal(INT, 3), literal(BIGINT, 2)];
  const { plan } = await bindQuery("SELECT ? LIMIT ? OFFSET ?", { parameters });
  expect(plan).toMatchObject({ kind: "limit", count: 3, offset: 2, input: { assignments: [{ expr: parameters[0] }] } });
});

test("a file is resolved once for each way of reading it, and a view remembers it", async () => {
  const columns = [{ name: "n", type: INT, nullable: true }];
  const resolveFile = vi.fn(async (name) => ({ name, columns, partitionKeys: [], options: { format: "csv" } }));
  const { plan } = await bindQuery(
    "CREATE VIEW v AS SELECT 1 FROM 'a', 'a', 'a' /*+ OPTIONS('csv.header' = 'false') */; TABLE v",
    { resolveFile },
  );
  expect(resolveFile.mock.calls).toEqual([
    ["a", {}],
    ["a", { "csv.header": "false" }],
  ]);
  expect(nodesOfKind(plan, "scan").at(-1)).toMatchObject({
    table: { options: { format: "csv", "csv.header": "false" } },
  });
});

test("a call inside a view or a computed column points at the place that uses it", async () => {
  const { plan } = await bindQuery(
    "CREATE TABLE t (a INT, b AS 1 / a);\nCREATE VIEW v AS SELECT 1 / b FROM t;\n\nTABLE v",
  );
  expect(new Set(JSON.stringify(plan).match(/"position":{.*?}/g))).toEqual(
    new Set(['"position":{"line":4,"column":7}']),
  );
});

test("a sink has the stored columns that are not virtual", async () => {
  const bound = await bindScript(`
    CREATE TABLE t (a INT, b AS a, c INT METADATA VIRTUAL, d BIGINT METADATA FROM 'offset') WITH ('x' = '1');
    INSERT INTO t /*+ OPTIONS('x' = '2') */ VALUES (1, 2)`);
  expect(bound).toMatchObject({
    sink: { columns: [{ name: "a" }, { name: "d", metadataKey: "offset" }], options: { x: "2" } },
    query: { output: [{ type: INT }, { type: BIGINT }] },
  });
});

test("what SHOW CREATE TABLE prints creates the same table", async () => {
  const [first, second] = [new Catalog(), new Catalog()];
  const shown = await bindScript(
    `CREATE TABLE \`a\`\`b\` (\`select\` ROW<x INT> NOT NULL COMMENT 'it''s', ts TIMESTAMP_LTZ(3) METADATA, y AS \`select\`.x,
       p INT PRIMARY KEY NOT ENFORCED, WATERMARK FOR ts AS ts) PARTITIONED BY (p) WITH ('k''' = 'v''');
     SHOW CREATE TABLE \`a\`\`b\``,
    { catalog: first },
  );
  await bindScript(shown.rows[0][0], { catalog: second });
  expect(second.entries()).toEqual(first.entries());
});

describe("secrets are masked", () => {
  test.each([
    ["properties.sasl.jaas.config", "x", "******"],
    ["properties.ssl.keystore.key", "x", "******"],
    ["avro-confluent.basic-auth.user-info", "x", "******"],
    ["url", "jdbc:db://me:p@ss@localhost/a?password=x&b=1", "jdbc:db://me:******@localhost/a?password=******&b=1"],
    ["key.fields", "id", "id"],
  ])("%s", (key, value, shown) => expect(maskedValue(key, value)).toBe(shown));
});
