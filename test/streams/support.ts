import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");

export const parseLines = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** So many milliseconds into 2024, as SQL writes it. */
export const timestamp = (ms) => new Date(Date.UTC(2024, 0, 1) + ms).toISOString().replace("T", " ").slice(0, -1);

/** The WITH clause of a table that has no end: a folder in which new files are looked for. */
export const watched = (path) =>
  `WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = 'json', 'source.monitor-interval' = '20 ms')`;

/** Adds a file to a watched folder in one step. */
export function dropFile(directory, name, rows) {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, ".draft"), jsonLines(rows));
  renameSync(join(directory, ".draft"), join(directory, name));
}

/** The files of a table that its readers can see. */
export function publishedFiles(directory) {
  if (!existsSync(directory)) return [];
  return readdirSync(directory, { withFileTypes: true })
    .filter(({ name }) => !/^[._]/.test(name))
    .flatMap((entry) => {
      const path = join(directory, entry.name);
      return entry.isDirectory() ? publishedFiles(path) : [path];
    });
}

export const publishedLines = (directory) =>
  publishedFiles(directory)
    .flatMap((path) => readFileSync(path, "utf8").split("\n").slice(0, -1))
    .sort();
