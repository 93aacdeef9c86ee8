import { availableParallelism, cpus } from "node:os";

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(values.reduce((total, value) => total + Math.log(value), 0) / values.length);
}

/** Starts a table that compares two things. */
export function printHeading(title: string, first: string, second: string): void {
  console.log(`\n${title}`);
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}, Node ${process.version}\n`);
  printLine("", first, second, "Ratio", "");
}

export function printPair(label: string, first: number, second: number, unit: "ms" | "MB", note = ""): void {
  const [left, right] = [first, second].map((value) => `${value.toFixed(unit === "ms" ? 1 : 0)} ${unit}`);
  printLine(label, left, right, (first / second).toFixed(2), note);
}

function printLine(label: string, first: string, second: string, ratio: string, note: string): void {
  console.log(`${label.padEnd(14)}${first.padStart(13)}${second.padStart(13)}${ratio.padStart(8)}  ${note}`.trimEnd());
}
