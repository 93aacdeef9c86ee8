import type { VNode } from "preact";
import type { CheckpointsModel, StreamModel } from "../api/model.js";
import { bytes, capitalised, count, duration, time } from "../ui/format.js";
import { Badge, Card, Facts } from "../ui/parts.js";
import { type Column, Table } from "../ui/table.js";

const COLUMNS: readonly Column<CheckpointsModel["recent"][number]>[] = [
  ["Id", ({ id }) => id, "number"],
  ["State", ({ status }) => <Badge state={status} />],
  ["Purpose", ({ purpose }) => capitalised(purpose)],
  ["Triggered", ({ triggeredMs }) => time(triggeredMs), "number"],
  ["Acknowledged", ({ acknowledgedTasks, tasks }) => `${acknowledgedTasks}/${tasks}`, "number"],
  ["Duration", ({ durationMs }) => duration(durationMs), "number"],
  ["Size", ({ stateBytes }) => bytes(stateBytes), "number"],
  ["Path or failure", ({ path, failure }) => failure ?? <code>{path}</code>, "text"],
];

export function CheckpointsTab({ stream }: { stream: StreamModel }): VNode {
  const { completed, failed, restored, latestRestore, recent } = stream.checkpoints;
  const latest = recent.findLast(({ status }) => status === "COMPLETED");
  const absence = (
    <>
      None so far. A job takes checkpoints if it has <code>execution.checkpointing.dir</code>.
    </>
  );
  return (
    <>
      <Facts
        look="tiles"
        facts={[
          ["Completed", count(completed)],
          ["Failed", count(failed)],
          ["Restores", count(restored)],
          ["Latest duration", duration(latest?.durationMs)],
          ["Latest size", bytes(latest?.stateBytes)],
        ]}
      />
      <Card title="Latest checkpoints">
        {latestRestore && (
          <p class="caption">
            Last restored at {time(latestRestore.atMs)}, from <code>{latestRestore.path}</code>
          </p>
        )}
        <Table columns={COLUMNS} rows={recent.toReversed()} empty={absence} />
      </Card>
    </>
  );
}
