import { explain } from "../../src/planner/explain.js";
import { type PlanRequest, planJob } from "../../src/planner/plan-job.js";
import { tablesOf } from "../../src/planner/tables.js";
import { bindQuery } from "../sql/support/bind.js";

/** Each table's rows, its columns with their types and numbers of distinct values, and perhaps its bytes. */
const TABLES = {
  sales: [
    10_000_000,
    {
      sale: ["BIGINT", 10_000_000],
      item: ["INT", 100_000],
      shop: ["INT", 1000],
      units: ["INT", 50],
      note: ["STRING", 5_000_000],
    },
  ],
  refunds: [
    8_000_000,
    { refunded: ["BIGINT", 8_000_000], amount: ["DECIMAL(10, 2)", 1000], reason: ["STRING", 8_000_000] },
  ],
  items: [
    100_000,
    { id: ["INT", 100_000], brand: ["INT", 500], price: ["DOUBLE", 1000], label: ["VARCHAR(20)", 100_000] },
  ],
  shops: [1000, { code: ["INT", 1000], city: ["INT", 100], name: ["STRING", 1000] }],
  cities: [100, { zip: ["INT", 100], country: ["STRING", 20] }],
  logs: [1_000_000, { line: ["STRING", 1_000_000] }, 2 ** 31],
} as const;

const DEFINITIONS = Object.entries(TABLES)
  .map(([name, [, columns]]) => {
    const list = Object.entries(columns).map(([column, [type]]) => `${column} ${type}`);
    return `CREATE TABLE ${name} (${list.join(", ")});`;
  })
  .join("\n");

/** Plans a query for four cores over tables that have statistics and nothing else. */
export async function plan(sql: string, settings = {}, request: Partial<PlanRequest> = {}) {
  const query = await bindQuery(DEFINITIONS + sql);
  const sources = new Map(
    tablesOf(query).map((table) => {
      const [rows, columns, bytes] = TABLES[/(\w+)`?$/.exec(table.name)![1] as keyof typeof TABLES];
      const statistics = { rows, columns: Object.values(columns).map(([, distinct]) => ({ distinct })) };
      const scan = ({ wantedSplits, filters }) => ({
        connector: "test",
        spec: { filters: filters.length },
        splits: Array.from({ length: wantedSplits }, (_, split) => split),
      });
      return [table, { statistics, bytes, scan }];
    }),
  );
  const context = { timeZone: "UTC", startMs: 0 };
  return planJob({ query, sources, sink: { kind: "client" }, settings, context, cores: 4, warn() {}, ...request });
}

export async function section(title: string, ...args: Parameters<typeof plan>): Promise<string> {
  const sections = explain(await plan(...args)).split("\n\n");
  return `${sections.find((text) => text.startsWith(`== ${title} ==`))!.replace(/.*/, "")}\n`;
}

/** Without the estimates. */
export async function optimised(...args: Parameters<typeof plan>): Promise<string> {
  return (await section("Optimised plan", ...args)).replace(/ {2}~.*/g, "");
}

/** One line for each vertex, with the parallelism that the estimates give it and the edges that it sends on. */
export async function stages(sql: string, settings = {}, request: Partial<PlanRequest> = {}): Promise<string> {
  const asEstimated = { "execution.batch.adaptive.auto-parallelism.enabled": "false", ...settings };
  const { vertices, edges } = (await plan(sql, asEstimated, request)).graph;
  const lines = vertices.map(({ id, name, parallelism, operators }) => {
    const types = operators.flatMap((operator) => (operator.kind === "hash-join" ? [operator.type] : []));
    const sent = edges
      .filter(({ from }) => from === id)
      .map((edge) => ` => ${edge.exchange} ${edge.distribution.kind} to ${edge.to}`);
    return `${id}: ${parallelism} x ${name.replace(/HashJoin/g, () => `${types.shift()} join`)}${sent.join("")}`;
  });
  return `\n${lines.join("\n")}\n`;
}
