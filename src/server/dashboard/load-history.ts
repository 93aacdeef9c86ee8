import type { RunningStream } from "../../runtime/cluster/cluster.js";
import type { JobRegistry } from "../jobs/job-registry.js";
import type { RegisteredJob } from "../jobs/registered-job.js";
import { combined, loadOf } from "./load.js";
import type { Load, Sample } from "./model.js";
import { ThinnedSeries } from "./thinned-series.js";

const INTERVAL_MS = 1000;

interface Moment {
  readonly job: Sample;
  readonly vertices: ReadonlyMap<number, Sample>;
}

/** Samples every running stream, so that a chart reaches back to before its page was opened. */
export class LoadHistory {
  /** A job's samples go when the registry forgets it. */
  private readonly byJob = new WeakMap<RegisteredJob, ThinnedSeries<Moment>>();
  private readonly timer = setInterval(() => this.sample(), INTERVAL_MS).unref();

  constructor(private readonly registry: JobRegistry) {}

  /** Of the whole job, unless a vertex is given. */
  samplesOf(job: RegisteredJob, vertex: number | undefined): Sample[] {
    const moments = this.byJob.get(job)?.items() ?? [];
    return moments.flatMap((moment) => (vertex === undefined ? moment.job : (moment.vertices.get(vertex) ?? [])));
  }

  close(): void {
    clearInterval(this.timer);
  }

  private sample(): void {
    for (const job of this.registry.activeJobs()) {
      const stream = job.runningStream;
      if (stream === undefined) continue;
      if (!this.byJob.has(job)) this.byJob.set(job, new ThinnedSeries());
      this.byJob.get(job)!.add(momentOf(stream));
    }
  }
}

function momentOf(stream: RunningStream): Moment {
  const atMs = Date.now();
  const { edges } = stream.currentGraph();
  const vertices = stream.metrics().map(({ id, subtasks }) => ({
    id,
    ...combined(subtasks.map((activity) => loadOf({ activity }, true))),
  }));
  const sources = combined(vertices.filter(({ id }) => !edges.some(({ to }) => to === id)));
  const sinks = combined(vertices.filter(({ id }) => !edges.some(({ from }) => from === id)));
  const { busy, backPressured } = combined(vertices);
  const job = { ...sources, busy, backPressured, outPerSecond: sinks.outPerSecond };
  return {
    job: sampleOf(job, atMs),
    vertices: new Map(vertices.map((vertex) => [vertex.id, sampleOf(vertex, atMs)])),
  };
}

function sampleOf({ busy, backPressured, inPerSecond, outPerSecond, lag, watermark }: Load, atMs: number): Sample {
  return { atMs, busy, backPressured, inPerSecond, outPerSecond, lag, watermark };
}
