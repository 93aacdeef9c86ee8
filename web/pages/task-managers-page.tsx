import type { VNode } from "preact";
import type { ClusterModel, JobSummary, SlotTask, TaskManagerModel } from "../api/model.js";
import { bytes, count, counted, duration } from "../ui/format.js";
import { Card, Empty, Facts } from "../ui/parts.js";

/** Of the later slots, only those with tasks are drawn. An embedded task manager has hundreds. */
const DRAWN_SLOTS = 8;

export function TaskManagersPage({ cluster: { taskManagers, jobs } }: { cluster: ClusterModel }): VNode {
  if (taskManagers.length === 0) {
    return (
      <Card title="Task managers">
        <Empty>
          None has registered. Start one with <code>weir taskmanager --jobmanager {location.origin}</code>
        </Empty>
      </Card>
    );
  }
  const sorted = taskManagers.toSorted((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  return (
    <>
      {sorted.map((taskManager) => (
        <TaskManager key={taskManager.id} taskManager={taskManager} jobs={jobs} />
      ))}
    </>
  );
}

function TaskManager({ taskManager, jobs }: { taskManager: TaskManagerModel; jobs: readonly JobSummary[] }): VNode {
  const { id, address, cores, memoryBytes, silentMs, slots } = taskManager;
  const drawn = [...slots.entries()].filter(([index, tasks]) => index < DRAWN_SLOTS || tasks.length > 0);
  const facts = [
    ["Address", address ?? "This process"],
    ["Slots with tasks", `${slots.filter(({ length }) => length > 0).length} of ${slots.length}`],
    ["Cores", count(cores)],
    ["Memory", bytes(memoryBytes)],
    ["Last heard", silentMs < 1000 ? "Just now" : `${duration(silentMs)} ago`],
  ] as const;
  return (
    <Card title={id} aside={<Facts facts={facts} />}>
      <ul class="slots">
        {drawn.map(([index, tasks]) => (
          <Slot key={index} index={index} tasks={tasks} job={jobs.find((job) => job.id === tasks.at(0)?.job)} />
        ))}
        {drawn.length < slots.length && (
          <li class="slot free">{counted(slots.length - drawn.length, "more empty slot")}</li>
        )}
      </ul>
    </Card>
  );
}

function Slot({ index, tasks, job }: { index: number; tasks: readonly SlotTask[]; job?: JobSummary }): VNode {
  return (
    <li class={job ? "slot" : "slot free"} aria-label={`Slot ${index}`}>
      <header>
        <b>Slot {index}</b>
        {job ? <a href={`#/jobs/${job.id}`}>{job.name}</a> : <span>Empty</span>}
      </header>
      {tasks.map(({ vertex, name, subtask, parallelism }) => (
        <div class="task" title={name}>
          <span class="vertex-id">{vertex}</span>
          <span class="clipped">{name}</span>
          <small>
            {subtask + 1}/{parallelism}
          </small>
        </div>
      ))}
    </li>
  );
}
