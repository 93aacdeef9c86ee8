import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { HistoryModel, Sample } from "../api/model.js";
import { usePoll } from "../api/poll.js";
import { Chart, type ChartKind } from "../ui/chart.js";
import { compact, percent, rate, time } from "../ui/format.js";
import { Card } from "../ui/parts.js";

const CHARTS: readonly ChartKind<Sample>[] = [
  {
    title: "Throughput",
    lines: [
      { label: "In", colour: "--accent", value: ({ inPerSecond }) => inPerSecond },
      { label: "Out", colour: "--good", isDashed: true, value: ({ outPerSecond }) => outPerSecond },
    ],
    format: rate,
    axis: "amount",
    absence: "No task has reported.",
  },
  {
    title: "Busiest task",
    lines: [
      { label: "Busy", colour: "--busy", value: ({ busy }) => busy },
      { label: "Back-pressured", colour: "--pressure", value: ({ backPressured }) => backPressured },
    ],
    format: percent,
    axis: "share",
    absence: "No task has reported.",
  },
  {
    title: "Lag",
    lines: [{ label: "Records to read", colour: "--accent", value: ({ lag }) => lag }],
    format: compact,
    axis: "amount",
    absence: "Only a Kafka source knows its lag.",
  },
  {
    title: "Watermark",
    lines: [{ label: "Lowest", colour: "--accent", value: ({ watermark }) => watermark }],
    format: time,
    axis: "time",
    absence: "There is no watermark.",
  },
];

const SPANS_MS = { "3 min": 180_000, "1 h": 3_600_000, All: Infinity };

interface Props {
  readonly job: string;
  /** Without it, of the whole job. */
  readonly vertex: number | undefined;
  readonly aside: ComponentChildren;
}

export function LoadCharts({ job, vertex, aside }: Props): VNode {
  const { data } = usePoll<HistoryModel>(`jobs/${job}/history${vertex === undefined ? "" : `?vertex=${vertex}`}`);
  const [spanMs, setSpanMs] = useState(SPANS_MS["3 min"]);
  const points = useMemo(
    () => data?.samples.filter(({ atMs }) => atMs >= data.samples.at(-1)!.atMs - spanMs) ?? [],
    [data, spanMs],
  );
  const controls = (
    <>
      {aside}
      <div class="button-group">
        {Object.entries(SPANS_MS).map(([label, ms]) => (
          <button key={label} aria-pressed={ms === spanMs} onClick={() => setSpanMs(ms)}>
            {label}
          </button>
        ))}
      </div>
    </>
  );
  return (
    <Card title={vertex === undefined ? "Load of the job" : `Load of vertex ${vertex}`} aside={controls}>
      <div class="charts">
        {CHARTS.map((kind) => (
          <Chart key={kind.title} kind={kind} points={points} />
        ))}
      </div>
    </Card>
  );
}
