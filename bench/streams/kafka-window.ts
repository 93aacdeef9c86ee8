import { randomUUID } from "node:crypto";
import { availableParallelism } from "node:os";
import type { Command } from "commander";
import { parseCount } from "../../src/cli/flags.js";
import { startFlink } from "../nexmark/engines.js";
import { countOf } from "../nexmark/events.js";
import { nexmarkFiles, tableDefinitions } from "../nexmark/tables.js";
import { runOnFlink, runOnWeir, WeirProcess, withCheckpoints } from "./engines.js";
import { rowsOf, Topics, UP_TO_NOW } from "./topics.js";

const PARTITIONS = 4;
const BID =
  "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, `dateTime` TIMESTAMP(3), extra STRING";
const TOTAL = "auction BIGINT, window_end TIMESTAMP(3), bids BIGINT, total BIGINT";

interface Flags {
  readonly events: number;
  readonly repeat: number;
  readonly weirOnly?: boolean;
}

export function addKafkaWindow(program: Command): void {
  program
    .command("kafka-window")
    .description("measure Weir and Flink on a windowed aggregate from topic to topic, exactly once")
    .option("--events <count>", "the Nexmark events, whose bids are the input", parseCount, 2_000_000)
    .option("--repeat <count>", "how often the bids are written, each time a day later", parseCount, 4)
    .option("--weir-only", "do not start Flink")
    .action(async (flags: Flags) => {
      const topics = await Topics.start();
      await compare(topics, flags).finally(() => topics.stop());
    });
}

async function compare(topics: Topics, { events, repeat, weirOnly }: Flags): Promise<void> {
  const input = await topics.create(PARTITIONS);
  const bids = repeat * countOf("bid", events);
  await fill(topics.table(input, { "sink.partitioner": "round-robin" }), events, repeat);
  const answers = new Set<string>();
  const measure = async (label: string, run: (script: string) => Promise<number>): Promise<number> => {
    const output = await topics.create(PARTITIONS);
    const cpuSeconds = await withCheckpoints("3 s", (checkpoints) => run(checkpoints + job(topics, input, output)));
    const [{ rows, counted, hash }] = (await rowsOf(`CREATE TABLE totals (${TOTAL}) ${topics.table(output, UP_TO_NOW)};
      SELECT COUNT(*) AS \`rows\`, SUM(bids) AS counted, SUM(CAST(HASH_CODE(CONCAT_WS('|', CAST(auction AS STRING),
        CAST(window_end AS STRING), CAST(bids AS STRING), CAST(total AS STRING))) AS BIGINT)) AS hash FROM totals`)) as Record<
      string,
      bigint
    >[];
    if (Number(counted) !== bids) throw new Error(`${label} counted ${counted} of ${bids} bids.`);
    if (answers.add(`${rows} ${hash}`).size > 1) throw new Error(`${label} gave another answer than the runs before.`);
    console.log(`${label.padEnd(20)}${Math.round(bids / cpuSeconds)} events per CPU-second, ${rows} rows`);
    return cpuSeconds;
  };
  const twice = async (engine: string, run: (script: string) => Promise<number>): Promise<number[]> => [
    await measure(`${engine}, first run`, run),
    await measure(`${engine}, second run`, run),
  ];
  console.log(`${bids} bids in ${PARTITIONS} partitions`);
  const weir = new WeirProcess();
  const ours = await twice("Weir", async (script) => (await weir.run(script)).cpuSeconds).finally(() => weir.close());
  if (weirOnly) return;
  const flink = await startFlink(availableParallelism());
  const theirs = await twice("Flink", (script) => runOnFlink(flink, script)).finally(() => flink.stop());
  const times = (ourRun: number, theirRun: number): string => (theirs[theirRun] / ours[ourRun]).toFixed(2);
  console.log(`Weir handles ${times(0, 0)} times as many in the first run, and ${times(1, 1)} times in the second.`);
  console.log(`Its first run handles ${times(0, 1)} times as many as Flink's second. The answers are the same.`);
}

async function fill(table: string, events: number, repeat: number): Promise<void> {
  const folder = await nexmarkFiles(events, 1);
  for (let day = 0; day < repeat; day++) {
    await runOnWeir(`SET 'parallelism.default' = '1'; ${tableDefinitions(folder)} CREATE TABLE topic (${BID}) ${table};
      INSERT INTO topic SELECT auction, bidder, price, channel, url, \`dateTime\` + INTERVAL '${day}' DAY, extra FROM bid`);
  }
}

function job(topics: Topics, input: string, output: string): string {
  const exactlyOnce = { "sink.delivery-guarantee": "exactly-once", "sink.transactional-id-prefix": randomUUID() };
  return `
    SET 'execution.runtime-mode' = 'streaming';
    SET 'parallelism.default' = '${availableParallelism()}';
    DROP TABLE IF EXISTS bid;
    DROP TABLE IF EXISTS totals;
    CREATE TABLE bid (${BID}, WATERMARK FOR \`dateTime\` AS \`dateTime\` - INTERVAL '4' SECOND)
    ${topics.table(input, UP_TO_NOW)};
    CREATE TABLE totals (${TOTAL}) ${topics.table(output, exactlyOnce)};
    INSERT INTO totals SELECT auction, window_end, COUNT(*), SUM(price)
    FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(\`dateTime\`), INTERVAL '10' SECOND))
    GROUP BY auction, window_start, window_end;`;
}
