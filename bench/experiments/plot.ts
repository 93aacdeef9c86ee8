// Draws an experiment's results as SVG: panels above one another, sharing the x axis.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export interface Series {
  readonly name: string;
  /** Pairs of x and y. A y that is not finite leaves a gap. With `categories`, x is an index into them. */
  readonly points: readonly (readonly [number, number])[];
  /** "dots" is a line with its points marked. A "step" keeps each value until the next. */
  readonly style?: "line" | "dots" | "step" | "dashed" | "bars";
}

export interface Panel {
  readonly yLabel: string;
  readonly series: readonly Series[];
}

export interface Plot {
  readonly title: string;
  readonly xLabel: string;
  readonly categories?: readonly string[];
  readonly panels: readonly Panel[];
  /** Vertical lines through all panels. */
  readonly marks?: readonly { readonly x: number; readonly label: string }[];
}

type Scale = (value: number) => number;

const [WIDTH, LEFT, RIGHT] = [760, 70, 735];
const [TITLE_HEIGHT, LEGEND_HEIGHT, PANEL_HEIGHT, AXIS_HEIGHT] = [34, 28, 190, 26];
/** Told apart with any kind of colour vision. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

export function writePlot(path: string, plot: Plot): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, renderPlot(plot));
}

export function renderPlot(plot: Plot): string {
  const pitch = LEGEND_HEIGHT + PANEL_HEIGHT + AXIS_HEIGHT;
  const height = TITLE_HEIGHT + plot.panels.length * pitch + 24;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="${WIDTH}" height="${height}" fill="white"/>`,
    text(LEFT, 22, plot.title, 'font-size="15" font-weight="bold"'),
    ...plot.panels.flatMap((panel, index) => drawPanel(plot, panel, TITLE_HEIGHT + index * pitch + LEGEND_HEIGHT)),
    text((LEFT + RIGHT) / 2, height - 12, plot.xLabel, 'text-anchor="middle"'),
    "</svg>\n",
  ].join("\n");
}

function drawPanel({ panels, categories, marks = [] }: Plot, { yLabel, series }: Panel, top: number): string[] {
  const bottom = top + PANEL_HEIGHT;
  const xs = panels.flatMap((panel) => panel.series.flatMap(({ points }) => points.map(([x]) => x)));
  const xTicks = categories?.map((_, index) => index) ?? ticksFor(xs);
  const yTicks = ticksFor(series.flatMap(({ points }) => points.map(([, y]) => y)));
  const margin = categories === undefined ? 0 : 0.5;
  const x = scale(xTicks[0] - margin, xTicks.at(-1)! + margin, LEFT, RIGHT);
  const y = scale(yTicks[0], yTicks.at(-1)!, bottom, top);
  const bars = series.filter(({ style }) => style === "bars");
  let legendX = LEFT;
  return [
    ...yTicks.map((tick) => path(`M${LEFT} ${y(tick)}H${RIGHT}`, tick === 0 ? "#444" : "#e4e4e4")),
    ...yTicks.map((tick) => text(LEFT - 6, y(tick) + 4, compact(tick), 'text-anchor="end"')),
    ...xTicks.map((tick) => text(x(tick), bottom + 16, categories?.[tick] ?? compact(tick), 'text-anchor="middle"')),
    text(-(top + bottom) / 2, 20, yLabel, 'transform="rotate(-90)" text-anchor="middle"'),
    ...marks.map((mark) => path(`M${x(mark.x)} ${top}V${bottom}`, "#888", 'stroke-dasharray="2 3"')),
    ...marks.map((mark) => text(x(mark.x) + 3, top + 11, mark.label, 'font-size="10" fill="#555"')),
    ...series.flatMap((each, index) => {
      const colour = COLOURS[index % COLOURS.length];
      const key = [
        path(`M${legendX} ${top - 14}h14`, colour, 'stroke-width="4"'),
        text(legendX + 18, top - 10, each.name),
      ];
      legendX += 36 + 6.4 * each.name.length;
      const place = { index: bars.indexOf(each), count: bars.length };
      return [...key, ...(each.style === "bars" ? drawBars(each, place, colour, x, y) : drawLine(each, colour, x, y))];
    }),
  ];
}

function drawLine({ points, style }: Series, colour: string, x: Scale, y: Scale): string[] {
  const moves = points.map(([px, py], index) => {
    if (!Number.isFinite(py)) return "";
    if (!Number.isFinite(points[index - 1]?.[1])) return `M${x(px)} ${y(py)}`;
    return style === "step" ? `H${x(px)}V${y(py)}` : `L${x(px)} ${y(py)}`;
  });
  const dots = style === "dots" ? points.filter(([, py]) => Number.isFinite(py)) : [];
  return [
    path(moves.join(""), colour, `stroke-width="2"${style === "dashed" ? ' stroke-dasharray="6 4"' : ""}`),
    ...dots.map(([px, py]) => `<circle cx="${x(px)}" cy="${y(py)}" r="3.5" fill="${colour}"/>`),
  ];
}

function drawBars(
  { points }: Series,
  place: { index: number; count: number },
  colour: string,
  x: Scale,
  y: Scale,
): string[] {
  const width = Math.floor(((x(1) - x(0)) * 0.7) / place.count);
  return points
    .filter(([, py]) => Number.isFinite(py))
    .flatMap(([px, py]) => {
      const left = x(px) + (place.index - place.count / 2) * width;
      return [
        `<path d="M${left} ${y(0)}V${y(py)}h${width - 2}V${y(0)}z" fill="${colour}"/>`,
        text(left + width / 2 - 1, y(py) - 4, compact(py), 'text-anchor="middle" font-size="11"'),
      ];
    });
}

/** Round numbers that span zero and the values. */
function ticksFor(values: readonly number[]): number[] {
  const finite = values.filter(Number.isFinite);
  const low = finite.reduce((a, b) => Math.min(a, b), 0);
  const high = finite.reduce((a, b) => Math.max(a, b), 0) || 1;
  const magnitude = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = [1, 2, 5, 10, 20].map((factor) => factor * magnitude).find((each) => (high - low) / each <= 6)!;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

function scale(low: number, high: number, from: number, to: number): Scale {
  return (value) => Math.round((from + ((value - low) / (high - low)) * (to - from)) * 10) / 10;
}

function compact(value: number): string {
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

function path(moves: string, colour: string, attributes = ""): string {
  return `<path d="${moves}" fill="none" stroke="${colour}" ${attributes}/>`;
}

function text(x: number, y: number, content: string, attributes = ""): string {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${Math.round(x)}" y="${Math.round(y)}" ${attributes}>${escaped}</text>`;
}
