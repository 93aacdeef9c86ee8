import { writePlot } from "../experiments/plot.js";
import { type Allowance, growthOf } from "./flatness.js";
import { AFTER, BEFORE, type Stretch } from "./schedule.js";
import type { Sample } from "./soaked-cluster.js";
import type { ProcessUsage } from "./usage.js";

interface Measure {
  readonly panel: string;
  readonly name: string;
  readonly allowance: Allowance;
  readonly of: (sample: Sample) => number;
}

function ofBoth(panel: string, field: keyof ProcessUsage, allowance: Allowance): Measure[] {
  return [
    { panel, allowance, name: "job manager", of: ({ jobManager }) => jobManager[field] },
    { panel, allowance, name: "task manager", of: ({ taskManager }) => taskManager[field] },
  ];
}

/** Disk use is allowed the most, since incremental checkpoints pile up files until a task writes everything again. */
const MEASURES: readonly Measure[] = [
  ...ofBoth("Resident memory, MB", "residentMb", { share: 0.1, plus: 0 }),
  ...ofBoth("Live heap and buffers, MB", "liveMb", { share: 0.05, plus: 1 }),
  ...ofBoth("File handles", "handles", { share: 0, plus: 4 }),
  ...ofBoth("Threads", "threads", { share: 0, plus: 1 }),
  { panel: "Disk", name: "kB", allowance: { share: 0.5, plus: 0 }, of: ({ disk }) => disk.kilobytes },
  { panel: "Disk", name: "files", allowance: { share: 0.5, plus: 10 }, of: ({ disk }) => disk.files },
];

/** Prints how each figure moved from the first calm to the second, and names those that grew. */
export function judgeGrowth(samples: readonly Sample[], minutes: number): string[] {
  const within = ([from, to]: Stretch): Sample[] =>
    samples.filter(({ seconds }) => seconds >= from * minutes * 60 && seconds <= to * minutes * 60);
  const printRow = (label: string, ...cells: string[]): void =>
    console.log(label.padEnd(42) + cells.map((cell) => cell.padStart(13)).join(""));
  printRow("", "Before", "After", "Limit");
  return MEASURES.flatMap(({ panel, name, allowance, of }) => {
    const { early, late, limit, isFlat } = growthOf(within(BEFORE).map(of), within(AFTER).map(of), allowance);
    printRow(`${panel}: ${name}`, ...[early, late, limit].map((value) => value.toFixed(1)));
    return isFlat ? [] : [`Not flat: ${panel}: ${name}.`];
  });
}

/** In seconds. No output is committed meanwhile. */
export function longestWithoutCheckpoint(samples: readonly Sample[]): number {
  const seen = samples.filter(({ checkpoint }) => checkpoint !== undefined);
  const times = seen.filter((each, at) => each.checkpoint !== seen[at - 1]?.checkpoint).map(({ seconds }) => seconds);
  return Math.max(0, ...times.slice(1).map((seconds, at) => seconds - times[at]));
}

export function drawSoak(path: string, samples: readonly Sample[], minutes: number): void {
  const over = (of: Measure["of"]): [number, number][] => samples.map((each) => [each.seconds / 60, of(each)]);
  const panels = [...new Set(MEASURES.map(({ panel }) => panel))].map((yLabel) => ({
    yLabel,
    series: MEASURES.filter(({ panel }) => panel === yLabel).map(({ name, of }) => ({ name, points: over(of) })),
  }));
  writePlot(path, {
    title: "A Kafka job whose task managers, job manager and broker are killed",
    xLabel: "Minutes",
    marks: [
      { x: BEFORE[0] * minutes, label: "before" },
      { x: AFTER[0] * minutes, label: "after" },
    ],
    panels: [{ yLabel: "Events", series: [{ name: "lag", points: over(({ lag }) => lag ?? NaN) }] }, ...panels],
  });
}
