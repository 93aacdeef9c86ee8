import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { JobModel, Load, TaskModel, VertexModel } from "../api/model.js";
import { JobGraph } from "../graph/job-graph.js";
import { count, time, UNKNOWN } from "../ui/format.js";
import { Badge, Card, Empty, Meter, TaskBar } from "../ui/parts.js";
import { type Column, Table } from "../ui/table.js";
import { LoadCharts } from "./load-charts.js";
import { VertexName } from "./vertex-name.js";

const LOAD: readonly Column<Load>[] = [
  ["Busy", ({ busy }) => <Meter kind="busy" share={busy} />],
  ["Back-pressured", ({ backPressured }) => <Meter kind="pressure" share={backPressured} />],
  ["Rows in", ({ recordsIn }) => count(recordsIn), "number"],
  ["Rows out", ({ recordsOut }) => count(recordsOut), "number"],
];

const STREAM_LOAD: readonly Column<Load>[] = [
  ...LOAD,
  ["Lag", ({ lag }) => count(lag), "number"],
  ["Watermark", ({ watermark }) => time(watermark), "number"],
];

const TASK: readonly Column<TaskModel>[] = [
  ["Task", (_, index) => index + 1, "number"],
  ["State", ({ state }) => <Badge state={state} />],
  ["Slot", ({ place }) => place ?? UNKNOWN, "text"],
  ["Region", ({ region }) => count(region), "number"],
  ["Attempt", ({ attempt }) => count(attempt), "number"],
];

export function OverviewTab({ job }: { job: JobModel }): VNode {
  const [selected, setSelected] = useState<number>();
  if (job.vertices.length === 0) return <Empty>The job has not been planned yet.</Empty>;
  const toggle = (id: number): void => setSelected(id === selected ? undefined : id);
  const vertex = job.vertices.find(({ id }) => id === selected);
  const load = job.stream ? STREAM_LOAD : LOAD;
  const name = (each: VertexModel): VNode => (
    <button class="link" onClick={() => toggle(each.id)}>
      <VertexName vertex={each} />
    </button>
  );
  const scope = vertex ? (
    <button onClick={() => setSelected(undefined)}>Show the whole job</button>
  ) : (
    <small>Select a vertex to see its own load and tasks.</small>
  );
  return (
    <>
      <JobGraph job={job} selected={selected} onSelect={toggle} />
      {job.stream && <LoadCharts job={job.id} vertex={selected} aside={scope} />}
      {vertex && (
        <Card title={`Tasks of vertex ${vertex.id}`}>
          <p class="caption">{vertex.name}</p>
          <Table rows={vertex.tasks} columns={[...TASK, ...load]} />
        </Card>
      )}
      <Card title="Vertices">
        <Table
          rows={job.vertices}
          isSelected={({ id }) => id === selected}
          columns={[
            ["Vertex", name, "text"],
            ["Tasks", ({ tasks }) => <TaskBar counts={statesOf(tasks)} />],
            ["Slot group", ({ slotSharingGroup }) => slotSharingGroup],
            ...load,
          ]}
        />
      </Card>
    </>
  );
}

function statesOf(tasks: readonly TaskModel[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const { state } of tasks) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}
