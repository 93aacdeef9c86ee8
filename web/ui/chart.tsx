import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { clock, time } from "./format.js";
import { useWidth } from "./use-width.js";

const HEIGHT = 128;
const FONT = "11px system-ui, sans-serif";
/** For an axis whose values are times. */
const CLOCK_STEPS_MS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10_800, 21_600]
  .concat([1, 2, 7, 30, 90, 365, 3650, 36_500].map((days) => days * 86_400))
  .map((seconds) => seconds * 1000);

export interface Line<Point> {
  readonly label: string;
  /** The name of a CSS variable. */
  readonly colour: string;
  /** For a line that would often hide another. */
  readonly isDashed?: boolean;
  readonly value: (point: Point) => number | null;
}

export interface ChartKind<Point> {
  readonly title: string;
  readonly lines: readonly Line<Point>[];
  readonly format: (value: number | null) => string;
  readonly axis: "amount" | "share" | "time";
  /** Shown if there are points, but none has a value. */
  readonly absence: string;
}

interface Props<Point> {
  readonly kind: ChartKind<Point>;
  readonly points: readonly Point[];
}

/** Its heading has the values under the pointer, or else the latest. */
export function Chart<Point extends { readonly atMs: number }>({ kind, points }: Props<Point>): VNode {
  const [box, width] = useWidth();
  const plot = useRef<uPlot>(null);
  const [hovered, setHovered] = useState<number | null>(null);
  const values = kind.lines.map(({ value }) => points.map(value));
  const isBlank = values.every((line) => line.every((value) => value === null));
  const isDark = matchMedia("(prefers-color-scheme: dark)").matches;

  useEffect(() => {
    if (width === 0 || isBlank) return undefined;
    const created = (plot.current = new uPlot(optionsOf(kind, width, setHovered), undefined, box.current!));
    return () => {
      plot.current = null;
      created.destroy();
    };
  }, [kind, width, isBlank, isDark]);
  useEffect(
    () => plot.current?.setData([points.map(({ atMs }) => atMs), ...values]),
    [points, kind, width, isBlank, isDark],
  );

  const shown = points.at(hovered ?? -1);
  return (
    <figure class="chart" aria-label={kind.title}>
      <figcaption>
        <h3>
          {kind.title} {hovered !== null && <small>{time(shown?.atMs)}</small>}
        </h3>
        <div>
          {!isBlank &&
            kind.lines.map(({ label, colour, value }) => (
              <span key={label}>
                <span class="swatch line" style={{ background: `var(${colour})` }} />
                {label} <b>{kind.format(shown ? value(shown) : null)}</b>
              </span>
            ))}
        </div>
      </figcaption>
      <div class="plot" ref={box} style={{ height: `${HEIGHT}px` }} />
      {isBlank && <p class="empty">{points.length === 0 ? "No samples yet." : kind.absence}</p>}
    </figure>
  );
}

function optionsOf<Point>(kind: ChartKind<Point>, width: number, onHover: (at: number | null) => void): uPlot.Options {
  const style = getComputedStyle(document.documentElement);
  const colour = (name: string): string => style.getPropertyValue(name);
  const axis = { font: FONT, stroke: colour("--muted"), ticks: { show: false }, gap: 4 };
  const ranges: Record<typeof kind.axis, uPlot.Scale.Range> = {
    amount: (_, __, max) => [0, Math.max(1, max * 1.15)],
    share: [0, 1],
    time: (_, min, max) => [min - 1000, max + 1000],
  };
  return {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [8, 26, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "job" } },
    hooks: { setCursor: [({ cursor }) => onHover(cursor.idx ?? null)] },
    scales: {
      x: { range: (_, min, max) => [Math.min(min, max - 10_000), max] },
      y: { range: ranges[kind.axis] },
    },
    axes: [
      { ...axis, size: 22, space: 80, grid: { show: false }, values: (_, ticks) => ticks.map(clock) },
      {
        ...axis,
        size: (_, labels: string[] | null) => 12 + 6.2 * Math.max(0, ...(labels ?? []).map(({ length }) => length)),
        space: 28,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, ticks) => ticks.map(kind.format),
        ...(kind.axis === "time" && { incrs: CLOCK_STEPS_MS }),
      },
    ],
    series: [
      {},
      ...kind.lines.map((line) => ({
        stroke: colour(line.colour),
        dash: line.isDashed ? [5, 4] : undefined,
        width: 1.6,
        points: { show: false },
      })),
    ],
  };
}
