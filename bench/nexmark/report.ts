import type { NexmarkQuery } from "./queries.js";
import type { Measurement } from "./run-query.js";

export interface Line {
  readonly query: NexmarkQuery;
  /** Those in the tables that the query reads. */
  readonly eventsRead: number;
  readonly weir: Measurement;
  readonly flink: Measurement | undefined;
  /** Flink's digest, of this run or an earlier one. */
  readonly expected: string | undefined;
}

const tabulate = ([title, ...cells]: readonly string[], note = ""): string =>
  `${title.padEnd(33)}${cells.map((cell) => cell.padStart(9)).join("")}  ${note}`.trimEnd();

export const HEADER = [
  `${"".padEnd(33)}${"events per CPU-second".padStart(27)}${"peak memory, MB".padStart(27)}`,
  tabulate(["", "Weir", "Flink", "ratio", "Weir", "Flink", "ratio"], "answer"),
].join("\n");

export function formatLine({ query, eventsRead, weir, flink, expected }: Line): string {
  const rate = ({ cpuSeconds }: Measurement): number => eventsRead / cpuSeconds;
  const megabytes = ({ peakBytes }: Measurement): number => peakBytes / 2 ** 20;
  const compared = (figure: (measurement: Measurement) => number): string[] =>
    flink === undefined
      ? [figure(weir).toFixed(0), "", ""]
      : [figure(weir).toFixed(0), figure(flink).toFixed(0), (figure(weir) / figure(flink)).toFixed(2)];
  const verdict =
    expected === undefined
      ? "unchecked"
      : expected === weir.digest
        ? "same"
        : `WRONG: ${weir.digest}; Flink: ${expected}`;
  return tabulate([`${query.name.padEnd(4)}${query.title}`, ...compared(rate), ...compared(megabytes)], verdict);
}

export function summaryOf(lines: readonly Line[]): string {
  const rates = lines.map(({ eventsRead, weir }) => eventsRead / weir.cpuSeconds);
  const own = `Weir's geometric mean: ${geometricMean(rates).toFixed(0)} events per CPU-second.`;
  const pairs = lines.flatMap(({ weir, flink }) => (flink === undefined ? [] : [{ weir, flink }]));
  if (pairs.length === 0) return own;
  const speeds = pairs.map(({ weir, flink }) => flink.cpuSeconds / weir.cpuSeconds);
  const memories = pairs.map(({ weir, flink }) => weir.peakBytes / flink.peakBytes);
  return [
    own,
    `Times Flink's: ${geometricMean(speeds).toFixed(2)} as a geometric mean, ${Math.min(...speeds).toFixed(2)} at the least.`,
    `Share of Flink's peak memory: ${geometricMean(memories).toFixed(2)}, ${Math.max(...memories).toFixed(2)} at the most.`,
  ].join("\n");
}

function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}
