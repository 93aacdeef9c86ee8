import type { VNode } from "preact";
import type { ClusterModel, JobSummary } from "../api/model.js";
import { count, duration, stateName, time } from "../ui/format.js";
import { Badge, Card, Facts, TaskBar } from "../ui/parts.js";
import { type Column, Table } from "../ui/table.js";

const COLUMNS: readonly Column<JobSummary>[] = [
  ["Name", (job) => <JobName job={job} />, "text"],
  ["State", ({ state }) => <Badge state={state} />],
  ["Type", ({ type }) => stateName(type)],
  ["Tasks", ({ tasks }) => <TaskBar counts={tasks} />],
  ["Failures", ({ failures }) => count(failures), "number"],
  ["Started", ({ startMs }) => time(startMs), "number"],
  ["Duration", ({ durationMs }) => duration(durationMs), "number"],
  ["Id", ({ id }) => <code title={id}>{id.slice(0, 8)}</code>],
];

export function JobsPage({ cluster: { jobs, slots, taskManagers } }: { cluster: ClusterModel }): VNode {
  const active = jobs.filter(({ hasEnded }) => !hasEnded);
  const ended = jobs.filter(({ hasEnded }) => hasEnded);
  const invitation = (
    <>
      No job is running. Start one in the <a href="#/sql">SQL console</a>.
    </>
  );
  return (
    <>
      <Facts
        look="tiles"
        facts={[
          ["Active jobs", count(active.length)],
          ["Failed lately", count(ended.filter(({ state }) => state === "FAILED").length)],
          ["Task managers", count(taskManagers.length)],
          ["Slots in use", `${count(slots.total - slots.free)} of ${count(slots.total)}`],
          ["Slots wanted", count(slots.wanted)],
        ]}
      />
      <Card title="Active jobs">
        <Table columns={COLUMNS} rows={active} empty={invitation} />
      </Card>
      <Card title="Ended jobs">
        <Table columns={COLUMNS} rows={ended} empty="No job has ended yet." />
      </Card>
    </>
  );
}

function JobName({ job: { id, name, error, waitingFor } }: { job: JobSummary }): VNode {
  return (
    <>
      <a href={`#/jobs/${id}`}>{name}</a>
      <small class="remark">{error ?? waitingFor}</small>
    </>
  );
}
