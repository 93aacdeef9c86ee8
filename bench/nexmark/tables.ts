import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { filledOnce } from "../../scripts/services.js";
import { cacheRoot } from "../../tpch/cache.js";
import { type EventTable, eventsOf } from "./events.js";

/** Raise it whenever the same seed would give other files. */
const CACHE_VERSION = 1;
const SIDE_ROWS = 10_000;
const CHUNK_CHARACTERS = 1 << 20;

const COLUMNS: Record<EventTable, string> = {
  person: "id BIGINT, name STRING, emailAddress STRING, creditCard STRING, city STRING, state STRING",
  auction: `id BIGINT, itemName STRING, description STRING, initialBid BIGINT, reserve BIGINT, expires TIMESTAMP(3),
    seller BIGINT, category BIGINT`,
  bid: "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING",
};

export const EVENT_TABLES = Object.keys(COLUMNS) as EventTable[];

/** The folder with a JSON file for each table, which is written the first time. */
export function nexmarkFiles(events: number, seed: number): Promise<string> {
  return filledOnce(join(cacheRoot(), `nexmark-v${CACHE_VERSION}`, `${events}-${seed}`), async (folder) => {
    await writeFile(
      join(folder, "side.csv"),
      Array.from({ length: SIDE_ROWS }, (_, key) => `${key},item ${key}\n`).join(""),
    );
    for (const table of EVENT_TABLES)
      await writeFile(join(folder, `${table}.json`), lines(eventsOf(table, events, seed)));
  });
}

function* lines(rows: Iterable<object>): Generator<string> {
  let chunk = "";
  for (const row of rows) {
    chunk += `${JSON.stringify(row)}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

export function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function tableDefinitions(folder: string): string {
  return EVENT_TABLES.map(
    (table) => `
      CREATE TABLE ${table} (
        ${COLUMNS[table]}, \`dateTime\` TIMESTAMP(3), extra STRING,
        WATERMARK FOR \`dateTime\` AS \`dateTime\` - INTERVAL '4' SECOND
      ) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = ${quoted(join(folder, `${table}.json`))});`,
  ).join("");
}

/** Only Flink's legacy connector can look rows up in a file. */
export function sideInputDefinition(folder: string, isFlink: boolean): string {
  const path = quoted(join(folder, "side.csv"));
  const options = isFlink
    ? `'connector.type' = 'filesystem', 'format.type' = 'csv', 'connector.path' = ${path}`
    : `'connector' = 'filesystem', 'format' = 'csv', 'path' = ${path}`;
  return `CREATE TABLE side_input (id BIGINT, label STRING) WITH (${options});`;
}
