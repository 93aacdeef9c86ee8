import { availableParallelism } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import type { Command } from "commander";
import kafkajs from "kafkajs";
import { parseCount } from "../../src/cli/flags.js";
import { startFlink } from "../nexmark/engines.js";
import { runOnFlink, runOnWeir, withCheckpoints } from "./engines.js";
import { rowsOf, Topics, UP_TO_NOW } from "./topics.js";

const PARTITIONS = 2;
const SEND_EVERY_MS = 5;
/** After a stall, the events that are due would not fit one request. */
const MAX_EVENTS_PER_SEND = 2000;
/** The filter keeps one event in this many. */
const KEPT = 10;
const PADDING = "x".repeat(150);
const EVENT = "id BIGINT, price BIGINT, note STRING";
const STAMPED = `${EVENT}, stored TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'`;

interface Flags {
  readonly rate: number;
  readonly seconds: number;
  readonly warmUp: number;
  readonly weirOnly?: boolean;
}

type Run = (script: string, signal: AbortSignal) => Promise<unknown>;

export function addKafkaLatency(program: Command): void {
  program
    .command("kafka-latency")
    .description("measure the latency of Weir and Flink on a filter from topic to topic, at least once")
    .option("--rate <count>", "events a second", parseCount, 20_000)
    .option("--seconds <count>", "how long each engine is measured", parseCount, 15)
    .option("--warm-up <seconds>", "how long each runs under the same load before that", parseCount, 15)
    .option("--weir-only", "do not start Flink")
    .action(async (flags: Flags) => {
      const topics = await Topics.start();
      await compare(topics, flags).finally(() => topics.stop());
    });
}

async function compare(topics: Topics, flags: Flags): Promise<void> {
  console.log("Milliseconds from the broker's storing an event to its storing the result");
  const weir = await measure("Weir", runOnWeir, topics, flags);
  if (flags.weirOnly) return;
  const flink = await startFlink(availableParallelism());
  const run: Run = (script, signal) => runOnFlink(flink, script, signal);
  const peer = await measure("Flink", run, topics, flags).finally(() => flink.stop());
  console.log(`Weir's p99 is ${(weir / peer).toFixed(2)} times Flink's.`);
}

/** Gives the 99th percentile. */
async function measure(engine: string, run: Run, topics: Topics, { rate, seconds, warmUp }: Flags): Promise<number> {
  const [input, output] = [await topics.create(PARTITIONS), await topics.create(PARTITIONS)];
  const [first, end] = [rate * warmUp, rate * (warmUp + seconds)];
  await withCheckpoints("3 s", async (checkpoints) => {
    const stopping = new AbortController();
    const job = run(checkpoints + filter(topics, input, output), stopping.signal);
    const load = async (): Promise<void> => {
      await send(topics, input, { from: -KEPT, to: 0, rate });
      await untilHolds(topics, output, 1);
      await send(topics, input, { from: 0, to: end, rate });
      await untilHolds(topics, output, 1 + end / KEPT);
    };
    await Promise.race([job, load()]).finally(() => stopping.abort());
    await job;
  });
  const rows = await rowsOf(`
    CREATE TABLE sent (${STAMPED}) ${topics.table(input, UP_TO_NOW)};
    CREATE TABLE kept (${STAMPED}) ${topics.table(output, UP_TO_NOW)};
    SELECT sent.stored AS sent, kept.stored AS kept FROM sent JOIN kept USING (id) WHERE id >= ${first} AND kept.price = 0`);
  if (rows.length !== (end - first) / KEPT) throw new Error(`${engine} gave ${rows.length} rows, which is wrong.`);
  const latencies = Float64Array.from(rows, ({ sent, kept }) => msOf(kept) - msOf(sent)).sort();
  const [p50, p99, p999] = [0.5, 0.99, 0.999].map((share) => latencies[Math.floor(share * latencies.length)]);
  console.log(`${engine.padEnd(7)}p50 ${p50}   p99 ${p99}   p99.9 ${p999}   highest ${latencies.at(-1)}`);
  return p99;
}

function msOf(time: unknown): number {
  return new Date(time as Date | string).getTime();
}

function filter(topics: Topics, input: string, output: string): string {
  const atOnce = { "sink.delivery-guarantee": "at-least-once", "properties.linger.ms": "0" };
  return `
    SET 'parallelism.default' = '${availableParallelism()}';
    CREATE TABLE events (${EVENT}) ${topics.table(input, { "scan.startup.mode": "earliest-offset" })};
    CREATE TABLE kept (${EVENT}) ${topics.table(output, atOnce)};
    INSERT INTO kept SELECT * FROM events WHERE price = 0;`;
}

/** Sends the events with these ids on a fixed schedule. */
async function send(
  topics: Topics,
  topic: string,
  { from, to, rate }: Record<"from" | "to" | "rate", number>,
): Promise<void> {
  const producer = topics.kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  const startMs = performance.now();
  for (let id = from, round = 0; id < to; round++) {
    await delay(Math.max(0, startMs + (round + 1) * SEND_EVERY_MS - performance.now()));
    const due = Math.min(
      to,
      id + MAX_EVENTS_PER_SEND,
      from + Math.floor(((performance.now() - startMs) * rate) / 1000),
    );
    const messages: kafkajs.Message[] = [];
    for (; id < due; id++) {
      const value = JSON.stringify({ id, price: Math.abs(id % KEPT), note: PADDING });
      messages.push({ value, partition: round % PARTITIONS });
    }
    if (messages.length > 0) await producer.send({ topic, messages });
  }
  await producer.disconnect();
}

async function untilHolds(topics: Topics, topic: string, messages: number): Promise<void> {
  const admin = topics.kafka.admin();
  const count = async (): Promise<number> =>
    (await admin.fetchTopicOffsets(topic)).reduce((total, { high }) => total + Number(high), 0);
  while ((await count()) < messages) await delay(250);
  await admin.disconnect();
}
