import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { DecisionModel, ParallelismChange, RescaleModel, StreamModel } from "../api/model.js";
import { capitalised, duration, time, UNKNOWN } from "../ui/format.js";
import { Badge, Card, Facts } from "../ui/parts.js";
import { type Column, Table } from "../ui/table.js";

const RESCALES: readonly Column<RescaleModel>[] = [
  ["Time", ({ atMs }) => time(atMs)],
  ["Parallelism", ({ changes }) => <Changes changes={changes} />],
  ["Slots", ({ fromSlots, toSlots }) => `${fromSlots} → ${toSlots}`, "number"],
  ["Pause", ({ pauseMs }) => duration(pauseMs), "number"],
  ["Reason", ({ reason }) => capitalised(reason), "text"],
];

const DECISIONS: readonly Column<DecisionModel>[] = [
  ["Time", ({ atMs }) => time(atMs)],
  ["Outcome", ({ outcome }) => <Badge state={outcome} />],
  ["Parallelism", ({ changes }) => <Changes changes={changes} />],
  ["Reason", ({ reason }) => reason.replace(/\. (?=Vertex \d)/g, ".\n"), "text"],
];

export function ScalingTab({ stream: { scheduler, rescales, decisions } }: { stream: StreamModel }): VNode {
  const [showsAll, setShowsAll] = useState(false);
  // The very latest says what the policy thinks now, even if that changes nothing.
  const shown = decisions.toReversed().filter(({ outcome }, age) => showsAll || age === 0 || outcome !== "unchanged");
  const filter = (
    <label class="check">
      <input type="checkbox" checked={showsAll} onChange={() => setShowsAll(!showsAll)} />
      Include all that changed nothing
    </label>
  );
  const absence = (
    <>
      None so far. The autoscaler decides if the job has <code>job.autoscaler.enabled</code>.
    </>
  );
  return (
    <>
      <Card title="Rescales" aside={<Facts facts={[["Scheduler", capitalised(scheduler)]]} />}>
        <Table columns={RESCALES} rows={rescales.toReversed()} empty="The job has not rescaled." />
      </Card>
      <Card title="Autoscaler's decisions" aside={decisions.length > 0 && filter}>
        <Table columns={DECISIONS} rows={shown} empty={absence} />
      </Card>
    </>
  );
}

function Changes({ changes }: { changes: readonly ParallelismChange[] }): VNode {
  return (
    <>
      {changes.length === 0 && UNKNOWN}
      {changes.map(({ vertex, from, to }) => (
        <div>
          Vertex {vertex}: {from} → <b>{to}</b>
        </div>
      ))}
    </>
  );
}
