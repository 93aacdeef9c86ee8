import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FailureModel, JobModel, TimelineModel } from "../api/model.js";
import { usePoll } from "../api/poll.js";
import { counted, time } from "../ui/format.js";
import { Card, Empty, Legend } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { REASONS, Timeline } from "./timeline.js";

const LEGEND = [
  ["running", "Running"],
  ["finished", "Finished"],
  ["canceled", "Canceled"],
  ["failed", "Failed"],
  ["restarted", "Restarted by a failure"],
] as const;

export function TimelineTab({ job }: { job: JobModel }): VNode | null {
  const { data: timeline } = usePoll<TimelineModel>(`jobs/${job.id}/timeline`);
  const [selected, setSelected] = useState<number>();
  if (timeline === undefined) return null;
  const { attempts, omittedAttempts, failures, originMs } = timeline;
  const toggle = (number: number): void => setSelected(number === selected ? undefined : number);
  const selector = ({ number }: FailureModel): VNode => (
    <button class="link" aria-pressed={number === selected} onClick={() => toggle(number)}>
      Failure {number}
    </button>
  );
  return (
    <>
      <Card title="Attempts" aside={<Legend entries={LEGEND} />}>
        {omittedAttempts > 0 && <p class="caption">Not shown: {counted(omittedAttempts, "earlier attempt")}.</p>}
        {attempts.length === 0 ? (
          <Empty>No task has started.</Empty>
        ) : (
          <Timeline timeline={timeline} vertices={job.vertices} selected={selected} onSelect={toggle} />
        )}
      </Card>
      <Card title="Failures" aside={failures.length > 0 && <small>Select one to see what it restarted.</small>}>
        <Table
          rows={failures.toReversed()}
          empty="Nothing has failed."
          isSelected={({ number }) => number === selected}
          columns={[
            ["", selector],
            ["Time", ({ atMs }) => time(originMs + atMs)],
            ["Where", ({ vertex, subtask }) => `Vertex ${vertex}, task ${subtask + 1}`],
            ["Restarted", (failure) => <Restarts failure={failure} />],
            ["Cause", ({ cause }) => cause, "text"],
          ]}
        />
      </Card>
    </>
  );
}

function Restarts({ failure: { endedJob, restarted } }: { failure: FailureModel }): VNode {
  if (endedJob) return <>Nothing: it ended the job</>;
  return (
    <>
      {Object.entries(restarted).map(([rule, tasks]) => (
        <div>
          {counted(tasks, "task")} {REASONS[rule]}
        </div>
      ))}
    </>
  );
}
