import { parentPort } from "node:worker_threads";
import { assert, required } from "../../common/assert.js";
import { JobError } from "../../common/errors.js";
import { MemoryPool } from "../../data/memory.js";
import { isStreamGraph, isStreamVertex } from "../../planner/job-graph.js";
import { Switchboard } from "../exchange/switchboard.js";
import type { AttemptId, SlotId } from "../scheduler/events.js";
import { collectGarbage } from "../../common/collect-garbage.js";
import { profile, type Profiling } from "./profiling.js";
import type { Deployment, PlacedTask, SlotReport, SlotRequest, SlotThreadData } from "./protocol.js";
import { RemoteResults } from "./remote-results.js";
import { SlotJob } from "./slot-job.js";
import type { StreamNotice } from "./stream/stream-protocol.js";
import type { StreamTask } from "./stream/stream-task.js";
import { Task } from "./task.js";
import { TaskControl, TimeSlice } from "./task-control.js";
import type { SlotServices } from "./task-environment.js";
import { describeError } from "./task-error.js";

/** Makes the current worker thread a slot. */
export function serveSlot(services: SlotServices): void {
  const port = parentPort;
  assert(port !== null, "a slot runs in a worker thread");
  port.once("message", (data: SlotThreadData) => {
    const slot = new Slot(data, services, (report) => port.postMessage(report));
    port.on("message", (request: SlotRequest) => slot.handle(request));
    port.postMessage({ kind: "ready" } satisfies SlotReport);
  });
  // Left to kill the thread, which fails its tasks. Ignored, it would leave them waiting for ever.
  port.on("messageerror", (error) => {
    throw error;
  });
}

class Slot {
  private readonly jobs = new Map<number, SlotJob>();
  private readonly tasks = new Map<AttemptId, Task | StreamTask>();
  /** Loaded with the first stream. */
  private streams: { StreamTask: typeof StreamTask } | undefined;
  /** The requests that wait while code is loaded. */
  private deferred: SlotRequest[] | null = null;
  private readonly timeSlice = new TimeSlice();
  private readonly memory: MemoryPool;
  private readonly remoteResults = new RemoteResults((id, read) => this.report({ kind: "read-result", id, read }));

  constructor(
    private readonly thread: SlotThreadData,
    private readonly services: SlotServices,
    private readonly report: (report: SlotReport) => void,
  ) {
    this.memory = new MemoryPool(thread.memoryCounters, thread.threadNumber);
  }

  handle(request: SlotRequest): void {
    if (this.deferred !== null) return void this.deferred.push(request);
    switch (request.kind) {
      case "open-job": {
        const job = new SlotJob(request.descriptor, (message) => this.report({ kind: "warning", message }));
        this.jobs.set(request.descriptor.job, job);
        const lacksStreams = isStreamGraph(job.graph) && this.streams === undefined;
        if (lacksStreams || job.context.userFunctions !== undefined) void this.loadCodeFor(job);
        return;
      }
      case "close-job":
        required(this.jobs, request.job).dropBuildsExceptFor([]);
        this.jobs.delete(request.job);
        return;
      case "warm-up":
        return void this.warmUp(request.job, request.slot);
      case "deploy":
        return this.deploy(request.deployment);
      case "input-complete": {
        const task = this.tasks.get(request.attempt);
        return task instanceof Task ? task.accept(request.input) : undefined;
      }
      case "stream-command": {
        const task = this.tasks.get(request.attempt);
        return task instanceof Task ? undefined : task?.obey(request.command);
      }
      case "result-read":
        return this.remoteResults.receive(request.id, request.answer);
      case "collect-garbage":
        return collectGarbage();
      case "wake":
        return this.tasks.forEach((task) => task.wake());
    }
  }

  private async loadCodeFor(job: SlotJob): Promise<void> {
    const deferred: SlotRequest[] = (this.deferred = []);
    if (isStreamGraph(job.graph)) this.streams = await import("./stream/stream-task.js");
    await job.loadFunctions();
    this.deferred = null;
    for (const request of deferred) this.handle(request);
  }

  /** What fails to load now fails again in the task that needs it, which reports that. */
  private async warmUp(job: number, slot: SlotId): Promise<void> {
    const ends = required(this.jobs, job).graph.vertices.flatMap(({ input, sink }) => [input, sink]);
    const connectors = ends.flatMap((end) => (end !== null && "connector" in end ? [end.connector] : []));
    await Promise.allSettled([
      this.services.loadStreamOperators?.(),
      ...connectors.map(async (name) => this.services.loadConnector(name)),
    ]);
    this.report({ kind: "warm", job, slot });
  }

  private deploy(deployment: Deployment): void {
    const job = required(this.jobs, deployment.job);
    job.dropBuildsExceptFor(deployment.tasks);
    const controls: TaskControl[] = [];
    const switchboard = new Switchboard(deployment.links, (failure) => {
      for (const control of controls) control.fail(new JobError(failure));
    });
    const placement = new Map(deployment.placement.map(({ vertex }): [number, PlacedTask[]] => [vertex, []]));
    for (const placed of deployment.placement) required(placement, placed.vertex).push(placed);
    const { memory, remoteResults } = this;
    const profiling = new Map<AttemptId, Profiling>();
    for (const task of deployment.tasks) {
      const control = new TaskControl(task.attempt, this.thread.signals, this.timeSlice);
      controls.push(control);
      const vertex = job.vertex(task.vertex);
      if (job.graph.profiled) profiling.set(task.attempt, profile(this.services, control, vertex, deployment));
      const services = profiling.get(task.attempt)?.services ?? this.services;
      const shared = { job, switchboard, placement, memory, services, remoteResults };
      const notify = (notice: StreamNotice): void =>
        this.report({ kind: "stream-notice", attempt: task.attempt, notice });
      this.tasks.set(
        task.attempt,
        isStreamVertex(vertex)
          ? new this.streams!.StreamTask({ ...shared, task, vertex, control, notify })
          : new Task({ ...shared, task, vertex, control }),
      );
    }
    this.timeSlice.begin();
    for (const [attempt, task] of this.tasks) void this.run(attempt, task, switchboard, profiling.get(attempt));
  }

  private async run(
    attempt: AttemptId,
    task: Task | StreamTask,
    switchboard: Switchboard,
    profiling?: Profiling,
  ): Promise<void> {
    const { end, metrics: plain } = await task.run();
    const metrics = profiling?.complete(plain) ?? plain;
    this.tasks.delete(attempt);
    if (this.tasks.size === 0) switchboard.close();
    try {
      this.report({ kind: "ended", attempt, end, metrics });
    } catch (error) {
      // A sink prepared something that cannot be cloned.
      this.report({ kind: "ended", attempt, end: { kind: "failed", error: describeError(error) }, metrics });
    }
  }
}
