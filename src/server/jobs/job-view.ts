import { type AnyVertex, isStreamGraph } from "../../planner/job-graph.js";
import type { AttemptReport } from "../../runtime/cluster/report.js";
import type { Activity } from "../../runtime/cluster/stream/stream-metrics.js";
import { HttpError } from "../http-error.js";
import type { JobFacts } from "./job-facts.js";
import type { JobEnding, RegisteredJob } from "./registered-job.js";

export type JobState = JobEnding["state"] | "INITIALIZING" | "CREATED" | "RUNNING" | "RESTARTING" | "CANCELLING";
export type TaskState = AttemptReport["outcome"] | "CREATED";

export interface TaskView {
  readonly subtask: number;
  readonly state: TaskState;
  /** The latest, if it has had any. */
  readonly attempt: AttemptReport | undefined;
  /** A stream's figures are live. A batch task has some of them once it has ended. */
  readonly activity: Partial<Activity>;
}

/** A job at one moment, in Flink's terms. Times are milliseconds since 1970. */
export class JobView {
  readonly facts: JobFacts;
  readonly nowMs = Date.now();
  private latestAttempts: Map<string, AttemptReport> | undefined;

  constructor(readonly job: RegisteredJob) {
    this.facts = job.facts();
  }

  get type(): "STREAMING" | "BATCH" {
    return isStreamGraph(this.facts.graph) ? "STREAMING" : "BATCH";
  }

  get state(): JobState {
    const { ending, isCancelling, submittedMs } = this.job;
    if (ending !== undefined) return ending.state;
    if (isCancelling) return "CANCELLING";
    if (submittedMs === undefined) return "INITIALIZING";
    const phase = this.facts.stream?.status.phase;
    if (phase === "restarting" || phase === "rescaling") return "RESTARTING";
    return phase === "waiting" || this.facts.report.taskAttempts === 0 ? "CREATED" : "RUNNING";
  }

  /** In the order of their ids, at the parallelism that was chosen as the job ran. */
  get vertices(): readonly AnyVertex[] {
    const { graph, report } = this.facts;
    const chosen = new Map(
      report.vertices.flatMap(({ id, adaptive, parallelism }) => (adaptive ? [[id, parallelism]] : [])),
    );
    return (graph.vertices as readonly AnyVertex[])
      .map((vertex) => ({ ...vertex, parallelism: chosen.get(vertex.id) ?? vertex.parallelism }))
      .sort((a, b) => a.id - b.id);
  }

  vertex(id: string): AnyVertex {
    const vertex = this.vertices.find((candidate) => vertexId(candidate.id) === id);
    if (vertex === undefined) throw new HttpError(404, `Job ${this.job.id} has no vertex ${id}.`);
    return vertex;
  }

  tasksOf({ id, parallelism }: AnyVertex): TaskView[] {
    const { report, stream } = this.facts;
    this.latestAttempts ??= new Map(report.attemptDetails.map((each) => [`${each.vertex}/${each.subtask}`, each]));
    const live = stream?.metrics.find((vertex) => vertex.id === id)?.subtasks;
    return Array.from({ length: parallelism }, (_, subtask) => {
      const attempt = this.latestAttempts!.get(`${id}/${subtask}`);
      const state = attempt?.outcome ?? (this.job.ending === undefined ? "CREATED" : "CANCELED");
      return { subtask, state, attempt, activity: live?.find((each) => each.subtask === subtask) ?? attempt ?? {} };
    });
  }

  /** Takes a time from the job's report. */
  timeOf(sinceSubmissionMs: number): number {
    return Math.round((this.job.submittedMs ?? this.job.startMs) + sinceSubmissionMs);
  }
}

/** Flink's ids have 32 hexadecimal digits. These spell the number that EXPLAIN and reports show. */
export function vertexId(id: number): string {
  return id.toString(16).padStart(32, "0");
}
