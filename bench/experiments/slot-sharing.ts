// What a sink gains from slots of its own: one Kafka partition, through a map, to the same broker.
import { randomUUID } from "node:crypto";
import { availableParallelism, cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import kafkajs from "kafkajs";
import { Broker, freePort, HOST } from "../../scripts/kafka/broker.js";
import { parseCount } from "../../src/cli/flags.js";
import { connect } from "../../src/index.js";
import type { Settings } from "../../src/options/option.js";
import { ageMsOf, ratesBetween, type VertexMetrics } from "../../src/runtime/cluster/stream/stream-metrics.js";
import { LocalCluster } from "./elasticity/local-cluster.js";
import { writePlot } from "./plot.js";

interface Flags {
  readonly rows: number;
  readonly seconds: number;
  readonly out: string;
  readonly brokers?: string;
}

interface Measurement {
  readonly rowsPerSecond: number;
  /** Of each vertex's busiest task, from 0 to 1. */
  readonly busy: readonly number[];
}

const OWN_GROUP = { "sink.slot-sharing-group": "sink" };

const LAYOUTS: readonly { name: string; taskManagers: number; sink: Settings }[] = [
  { name: "shared", taskManagers: 1, sink: {} },
  { name: "own group", taskManagers: 2, sink: OWN_GROUP },
  { name: "own group, 2 tasks", taskManagers: 3, sink: { ...OWN_GROUP, "sink.parallelism": "2" } },
];

const SENDING: readonly { name: string; source: Settings; sink: Settings }[] = [
  { name: "default batching", source: {}, sink: {} },
  {
    name: "awaiting each send",
    // Writers are dealt whole fetches, and one of the usual size would take them many seconds.
    source: { "properties.max.partition.fetch.bytes": "16384" },
    sink: { "properties.batch.size": "0", "properties.buffer.memory": "1" },
  },
];

const COLUMNS = "id BIGINT, customer STRING, amount INT";
const MAP = "SELECT id, UPPER(customer), amount * 2 FROM orders";

export function addSlotSharing(program: Command): void {
  program
    .command("slot-sharing")
    .description("plot the throughput of a Kafka source, map and sink in three slot layouts")
    .option("--rows <count>", "the rows in the source's partition", parseCount, 10_000_000)
    .option("--seconds <count>", "the longest that each layout is timed", parseCount, 8)
    .option("--brokers <addresses>", "a running Kafka (default: start one)")
    .option("--out <file>", "the plot", "docs/plots/slot-sharing.svg")
    .action(runSlotSharingExperiment);
}

async function runSlotSharingExperiment(flags: Flags): Promise<void> {
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}`);
  const port = await freePort();
  const broker = flags.brokers === undefined ? await Broker.start({ ports: { PLAINTEXT: port } }) : undefined;
  const topics = new Topics(flags.brokers ?? `${HOST}:${port}`);
  try {
    await topics.create(flags.rows);
    const panels = [];
    for (const sending of SENDING) {
      console.log(`\n${sending.name}`);
      const rates: number[] = [];
      for (const { name, taskManagers, sink } of LAYOUTS) {
        const script = `${topics.table("orders", sending.source)} ${topics.table("results", { ...sending.sink, ...sink })}
          INSERT INTO results ${MAP};`;
        const measurement = await measure(script, taskManagers, flags);
        rates.push(measurement.rowsPerSecond);
        console.log(describe(name, measurement, rates[0]));
      }
      const points = rates.map((rate, at) => [at, rate] as const);
      panels.push({ yLabel: "rows/s", series: [{ name: sending.name, style: "bars", points } as const] });
    }
    const categories = LAYOUTS.map(({ name }) => name);
    writePlot(flags.out, {
      title: "One Kafka partition through a map",
      xLabel: "the sink's slots",
      categories,
      panels,
    });
    console.log(`\nThe plot is ${flags.out}.`);
  } finally {
    await topics.delete();
    await broker?.stop();
  }
}

/** Times the job from its first checkpoint, when it is warm, and stops while the source still has rows to read. */
async function measure(script: string, taskManagers: number, { rows, seconds }: Flags): Promise<Measurement> {
  const cluster = new LocalCluster();
  try {
    await cluster.start(script, { "jobmanager.scheduler": "default", "parallelism.default": "1" }, taskManagers);
    const first = await cluster.metrics();
    const elapsedMs = (now: readonly VertexMetrics[]): number => ageMsOf(now[0]) - ageMsOf(first[0]);
    let last = first;
    while (elapsedMs(last) < seconds * 1000) {
      await sleep(200);
      const now = await cluster.metrics();
      if (now[0].recordsIn >= rows) break;
      last = now;
    }
    if (elapsedMs(last) < 1000) throw new Error("The rows ran out within a second. Raise --rows.");
    const rates = last.map(({ subtasks }, id) =>
      subtasks.map((task, at) => ratesBetween(first[id].subtasks[at], task)),
    );
    return {
      rowsPerSecond: rates[rates.length - 1].reduce((sum, task) => sum + task.recordsOutPerSecond, 0),
      busy: rates.map((tasks) => Math.max(...tasks.map((task) => task.busyMsPerSecond)) / 1000),
    };
  } finally {
    await cluster.close();
  }
}

function describe(layout: string, { rowsPerSecond, busy }: Measurement, shared: number): string {
  const rate = `${Math.round(rowsPerSecond).toLocaleString("en-US").padStart(10)} rows/s`;
  const shares = busy.map((share) => `${Math.round(share * 100)}%`).join(" -> ");
  return `  ${layout.padEnd(20)}${rate}  ${(rowsPerSecond / shared).toFixed(2)}x  busy ${shares}`;
}

/** The source's topic and the sink's, of one partition each. */
class Topics {
  private readonly prefix = `slot-sharing-${randomUUID()}`;
  private readonly names = ["orders", "results"].map((table) => `${this.prefix}-${table}`);
  private readonly admin: kafkajs.Admin;

  constructor(private readonly brokers: string) {
    this.admin = new kafkajs.Kafka({ brokers: brokers.split(","), logLevel: kafkajs.logLevel.NOTHING }).admin();
  }

  table(name: string, more: Settings): string {
    const common = { connector: "kafka", "properties.bootstrap.servers": this.brokers, format: "json" };
    const options = Object.entries({ ...common, topic: `${this.prefix}-${name}`, ...more });
    return `CREATE TABLE ${name} (${COLUMNS}) WITH (${options.map(([key, value]) => `'${key}' = '${value}'`).join(", ")});`;
  }

  async create(rows: number): Promise<void> {
    await this.admin.createTopics({
      waitForLeaders: false,
      topics: this.names.map((topic) => ({ topic, numPartitions: 1 })),
    });
    const db = await connect();
    try {
      // A fetch is never smaller than a stored batch.
      await db.execute(`${this.table("orders", { "properties.batch.size": "16384" })}
        CREATE TABLE made (${COLUMNS}) WITH ('connector' = 'datagen', 'number-of-rows' = '${rows}',
          'fields.id.min' = '0', 'fields.id.max' = '999999999', 'fields.customer.length' = '12',
          'fields.amount.min' = '1', 'fields.amount.max' = '1000');
        INSERT INTO orders SELECT * FROM made`);
    } finally {
      await db.close();
    }
  }

  async delete(): Promise<void> {
    await this.admin.deleteTopics({ topics: this.names }).finally(() => this.admin.disconnect());
  }
}
