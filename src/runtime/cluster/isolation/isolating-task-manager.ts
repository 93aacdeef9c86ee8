import { required } from "../../../common/assert.js";
import { functionIsolation } from "../../../options/runtime-options.js";
import type { SlotId } from "../../scheduler/events.js";
import type { JobDescriptor } from "../../tasks/protocol.js";
import type { TaskManagerReport, TaskManagerRequest } from "../protocol.js";
import { TaskManager, type TaskManagerOptions } from "../task-manager.js";
import { JobProcess } from "./job-process.js";

/**
 * A task manager that runs each job with a user's functions in a process of its own. A thread is no protection from
 * those: V8 ends the whole process when one allocation passes the heap's limit, or an array outgrows its greatest size.
 */
export class IsolatingTaskManager {
  /** Runs the other jobs. */
  readonly threads: TaskManager;
  private readonly isolatedJobs = new Map<number, JobDescriptor>();
  private readonly processes = new Set<JobProcess>();
  /** Has no job, and stays with its modules and compiled code for the next. */
  private spare: JobProcess | undefined;
  /** Those that came before their attempt's deployment, which decides where they go. */
  private readonly earlyFaults = new Map<SlotId, TaskManagerRequest>();

  constructor(
    private readonly options: TaskManagerOptions,
    private readonly report: (report: TaskManagerReport) => void,
  ) {
    this.threads = new TaskManager(options, report);
  }

  handle(request: TaskManagerRequest): void {
    switch (request.kind) {
      case "open-job":
        if (!needsIsolation(request.descriptor)) return this.threads.handle(request);
        return void this.isolatedJobs.set(request.descriptor.job, request.descriptor);
      case "close-job":
        return this.isolatedJobs.delete(request.job) ? this.vacate(request) : this.threads.handle(request);
      case "warm-up":
        return this.hostOf(request.job).handle(request);
      case "deploy":
        return this.deploy(request);
      case "delete-result":
        return this.threads.handle(request);
      default: {
        const host = [this.threads, ...this.processes].find((each) => each.runs(request.slot));
        if (host === undefined && request.kind === "inject-fault") this.earlyFaults.set(request.slot, request);
        return host?.handle(request);
      }
    }
  }

  async close(): Promise<void> {
    const processes = [...this.processes];
    for (const process of processes) process.close();
    await Promise.all([this.threads.close(), ...processes.map(({ exited }) => exited)]);
  }

  private deploy(request: TaskManagerRequest & { kind: "deploy" }): void {
    const faults = request.tasks.flatMap(({ slot }) => {
      const fault = this.earlyFaults.get(slot);
      this.earlyFaults.delete(slot);
      return fault ?? [];
    });
    const host = this.hostOf(request.job);
    for (const each of [...faults, request]) host.handle(each);
  }

  /** A job gets its process when it first needs one, and again after that has died. */
  private hostOf(job: number): TaskManager | JobProcess {
    if (!this.isolatedJobs.has(job)) return this.threads;
    let process = this.processOf(job);
    if (process === undefined) {
      process =
        this.spare ?? new JobProcess(this.options, { report: this.report, forget: (dead) => this.forget(dead) });
      this.spare = undefined;
      this.processes.add(process);
      process.open(required(this.isolatedJobs, job));
    }
    return process;
  }

  private processOf(job: number): JobProcess | undefined {
    return [...this.processes].find((process) => process.job === job);
  }

  private vacate(request: TaskManagerRequest & { kind: "close-job" }): void {
    const process = this.processOf(request.job);
    process?.handle(request);
    if (this.spare === undefined) this.spare = process;
    else process?.close();
  }

  private forget(dead: JobProcess): void {
    this.processes.delete(dead);
    if (this.spare === dead) this.spare = undefined;
  }
}

function needsIsolation({ graph }: JobDescriptor): boolean {
  return graph.context.userFunctions !== undefined && functionIsolation.read(graph.settings) === "process";
}
