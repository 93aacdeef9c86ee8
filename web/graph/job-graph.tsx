import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { JobModel, RegionGroup, VertexModel } from "../api/model.js";
import { compact, rate } from "../ui/format.js";
import { Card, Legend, Meter } from "../ui/parts.js";
import { useWidth } from "../ui/use-width.js";
import { type Box, layOut, shapeOf } from "./layout.js";

const MAX_HEIGHT = 560;
/** A graph that would be smaller is scrolled instead, until the user asks to see all of it. */
const LEGIBLE_SCALE = 0.55;
const ZOOM_STEP = 1.25;

const LEGEND = [
  ["busy", "Busy"],
  ["pressure", "Back-pressured"],
  ["region", "Region"],
  ["pipelined", "Pipelined"],
  ["blocking", "Blocking"],
] as const;

interface Props {
  readonly job: JobModel;
  readonly selected: number | undefined;
  readonly onSelect: (vertex: number) => void;
}

export function JobGraph({ job, selected, onSelect }: Props): VNode {
  const layout = useMemo(() => layOut(job), [shapeOf(job)]);
  const [frame, frameWidth] = useWidth();
  const [zoom, setZoom] = useState<number | "fit">();
  const fitting = Math.min(1, frameWidth / layout.width, MAX_HEIGHT / layout.height);
  const scale = zoom === "fit" ? fitting : (zoom ?? Math.max(fitting, LEGIBLE_SCALE));
  const controls = (
    <>
      <Legend entries={LEGEND} />
      <div class="button-group">
        <button aria-label="Zoom out" onClick={() => setZoom(Math.max(fitting / 2, scale / ZOOM_STEP))}>
          −
        </button>
        <button onClick={() => setZoom("fit")}>Fit</button>
        <button aria-label="Zoom in" onClick={() => setZoom(Math.min(2, scale * ZOOM_STEP))}>
          +
        </button>
      </div>
    </>
  );
  return (
    <Card title="Graph" aside={controls}>
      <div class="graph" ref={frame} onPointerMove={pan}>
        <div class="extent" style={{ width: px(layout.width * scale), height: px(layout.height * scale) }}>
          <div class="drawing" style={{ transform: `scale(${scale})` }}>
            {job.regions.map((group, index) => (
              <div class="region" style={placed(layout.regions[index])}>
                {regionsName(group)}
              </div>
            ))}
            <svg width={layout.width} height={layout.height}>
              <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="auto">
                <path d="M0,0L8,4L0,8z" />
              </marker>
              {job.edges.map(({ isBlocking, distribution }, index) => {
                const { path, label } = layout.edges[index];
                const exchange = isBlocking ? "blocking" : "pipelined";
                return (
                  <g class={`edge ${exchange}`}>
                    <title>{`${distribution}, ${exchange}`}</title>
                    <path d={path} marker-end="url(#arrow)" />
                    <text x={label.x} y={label.y}>
                      {distribution}
                    </text>
                  </g>
                );
              })}
            </svg>
            {job.vertices.map((vertex, index) => (
              <Vertex vertex={vertex} box={layout.vertices[index]} selected={selected} onSelect={onSelect} />
            ))}
          </div>
        </div>
      </div>
    </Card>
  );
}

function Vertex({ vertex, box, selected, onSelect }: Omit<Props, "job"> & { vertex: VertexModel; box: Box }): VNode {
  const { id, name, tasks, busy, backPressured, inPerSecond, outPerSecond, recordsIn, recordsOut } = vertex;
  const state = ["FAILED", "RUNNING", "CREATED", "CANCELED"].find((each) => tasks.some((task) => task.state === each));
  const flow =
    inPerSecond === null
      ? `${compact(recordsIn)} in · ${compact(recordsOut)} out`
      : `${rate(inPerSecond)} in · ${rate(outPerSecond)} out`;
  return (
    <button
      class={(backPressured ?? 0) > (busy ?? 0) ? "vertex pressure" : "vertex busy"}
      title={name}
      aria-pressed={id === selected}
      style={{ ...placed(box), "--share": Math.max(busy ?? 0, backPressured ?? 0) }}
      onClick={() => onSelect(id)}
    >
      <span class="name">
        <span class="vertex-id">{id}</span> {name}
      </span>
      <span class="figure">
        Busy <Meter kind="busy" share={busy} />
      </span>
      <span class="figure">
        Back-pressured <Meter kind="pressure" share={backPressured} />
      </span>
      <span class="figure">
        <span>{flow}</span>
        <span class="tasks" data-state={state ?? "FINISHED"}>
          ×{tasks.length}
        </span>
      </span>
    </button>
  );
}

function regionsName({ regions }: RegionGroup): string {
  if (regions.length === 1) return `Region ${regions[0]}`;
  const [first, last] = [Math.min(...regions), Math.max(...regions)];
  return last - first + 1 === regions.length ? `Regions ${first}–${last}` : `${regions.length} regions`;
}

function pan({ buttons, pointerType, movementX, movementY, currentTarget, target }: PointerEvent): void {
  // The frame itself is the target while one of its scroll bars is dragged.
  if (buttons !== 1 || pointerType !== "mouse" || target === currentTarget) return;
  (currentTarget as HTMLElement).scrollBy(-movementX, -movementY);
}

function placed({ left, top, width, height }: Box): Record<string, string> {
  return { left: px(left), top: px(top), width: px(width), height: px(height) };
}

function px(length: number): string {
  return `${Math.floor(length)}px`;
}
