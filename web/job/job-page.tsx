import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { JobModel } from "../api/model.js";
import { usePoll } from "../api/poll.js";
import { count, duration, stateName, time } from "../ui/format.js";
import { Badge, Card, type Fact, Facts, Notice } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { Actions } from "./actions.js";
import { CheckpointsTab } from "./checkpoints-tab.js";
import { OverviewTab } from "./overview-tab.js";
import { ScalingTab } from "./scaling-tab.js";
import { TimelineTab } from "./timeline-tab.js";

interface Props {
  readonly id: string;
  readonly tab: string | undefined;
  /** What the page around this one already reports. */
  readonly knownError: string | undefined;
}

export function JobPage({ id, tab, knownError }: Props): VNode {
  const { data: job, error } = usePoll<JobModel>(`jobs/${id}`);
  const [outcome, setOutcome] = useState<string>();
  const problem = error && knownError === undefined && <Notice tone="warning">{error}</Notice>;
  if (job === undefined) return <>{problem}</>;
  const { stream } = job;
  const tabs: Record<string, VNode> = {
    overview: <OverviewTab job={job} />,
    timeline: <TimelineTab job={job} />,
    ...(stream && { checkpoints: <CheckpointsTab stream={stream} />, scaling: <ScalingTab stream={stream} /> }),
    options: <OptionsTab job={job} />,
  };
  const current = tab !== undefined && Object.hasOwn(tabs, tab) ? tab : "overview";
  return (
    <>
      {problem}
      <header class="job-head">
        <h1>{job.name}</h1>
        <Badge state={job.state} />
        {!job.hasEnded && <Actions job={job} onDone={setOutcome} />}
      </header>
      <Facts facts={factsOf(job)} />
      {outcome && <Notice tone="good">{outcome}</Notice>}
      {job.waitingFor && <Notice tone="warning">{job.waitingFor}</Notice>}
      {job.error && <Notice tone="bad">{job.error}</Notice>}
      <nav class="tabs ruled" aria-label="Job">
        {Object.keys(tabs).map((key) => (
          <a key={key} href={`#/jobs/${id}/${key}`} aria-current={key === current ? "page" : undefined}>
            {stateName(key)}
          </a>
        ))}
      </nav>
      {tabs[current]}
    </>
  );
}

function factsOf({ id, type, startMs, durationMs, failures, stream, hasEnded }: JobModel): Fact[] {
  const slots: Fact[] = stream && !hasEnded ? [["Slots", `${stream.slots} of ${stream.wantedSlots} wanted`]] : [];
  return [
    ["Type", stateName(type)],
    ["Started", time(startMs)],
    ["Duration", duration(durationMs)],
    ...slots,
    ["Failures", count(failures)],
    ["Id", <code>{id}</code>],
  ];
}

function OptionsTab({ job }: { job: JobModel }): VNode {
  return (
    <Card title="Options that are set">
      <Table
        rows={job.options}
        empty="Every option has its default."
        columns={[
          ["Option", ({ key }) => <code>{key}</code>],
          ["Value", ({ value }) => <code>{value}</code>, "text"],
        ]}
      />
    </Card>
  );
}
