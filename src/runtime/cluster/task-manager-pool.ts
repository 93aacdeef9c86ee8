import { assert, required } from "../../common/assert.js";
import { groupBy } from "../../common/group-by.js";
import type { ResultFile } from "../exchange/result-file.js";
import type { AttemptId, SlotId } from "../scheduler/events.js";
import type { JobDescriptor, TaskDescriptor, TaskError } from "../tasks/protocol.js";
import { describeError } from "../tasks/task-error.js";
import type { TaskManagerReport, TaskManagerRequest } from "./protocol.js";

/** A task manager as the job manager sees it, in this process or another. */
export interface TaskManagerGateway {
  readonly id: string;
  /** What its result files give as their `holder`. One in this process has none. */
  readonly registration?: string;
  /** Throws if the request cannot be sent. */
  handle(request: TaskManagerRequest): void;
}

interface Member {
  readonly gateway: TaskManagerGateway;
  readonly slots: readonly SlotId[];
  /** The jobs that it has been told of. */
  readonly jobs: Map<number, { readonly attempts: Set<AttemptId>; hasResults: boolean }>;
}

/**
 * Lets jobs treat all task managers as one: it takes each request to those that it concerns. Every deployed attempt is
 * reported as ended exactly once, and every slot that is warmed up as warm, also when their task manager is lost.
 */
export class TaskManagerPool {
  private readonly members = new Map<TaskManagerGateway, Member>();
  private readonly memberOfSlot = new Map<SlotId, Member>();
  private readonly holders = new Map<string | undefined, Member>();
  private readonly jobs = new Map<number, JobDescriptor>();
  private spreadRegions = 0;

  constructor(private readonly report: (report: TaskManagerReport) => void) {}

  add(gateway: TaskManagerGateway, slots: readonly SlotId[]): void {
    const member = { gateway, slots, jobs: new Map() };
    this.members.set(gateway, member);
    this.holders.set(gateway.registration, member);
    for (const slot of slots) this.memberOfSlot.set(slot, member);
  }

  /** `beforeReports` runs when nothing reaches the task manager any more, but no job has heard of the loss. */
  remove(gateway: TaskManagerGateway, reason: string, beforeReports: () => void): void {
    const member = required(this.members, gateway);
    this.members.delete(gateway);
    this.holders.delete(gateway.registration);
    for (const slot of member.slots) this.memberOfSlot.delete(slot);
    beforeReports();
    const error = lossError(`Task manager ${gateway.id} was lost: ${reason}.`);
    for (const [job, { attempts }] of member.jobs) {
      for (const attempt of attempts) this.fail(job, attempt, error);
      for (const slot of member.slots) this.report({ job, report: { kind: "warm", slot } });
    }
  }

  holdsResults(gateway: TaskManagerGateway): boolean {
    return [...required(this.members, gateway).jobs.values()].some(({ hasResults }) => hasResults);
  }

  isLost({ holder }: Pick<ResultFile, "holder">): boolean {
    return !this.holders.has(holder);
  }

  /** Throws if the task manager speaks of an attempt that it does not run. */
  receive(gateway: TaskManagerGateway, { job, report }: TaskManagerReport): void {
    if ("attempt" in report) {
      const share = this.members.get(gateway)?.jobs.get(job);
      assert(share?.attempts.has(report.attempt) === true, "a task manager reports only on its own attempts");
      if (report.kind === "ended") {
        share.attempts.delete(report.attempt);
        share.hasResults ||= report.end.kind === "finished" && report.end.output.file !== null;
      }
    }
    this.report({ job, report });
  }

  send(request: TaskManagerRequest): void {
    switch (request.kind) {
      case "open-job":
        return void this.jobs.set(request.descriptor.job, request.descriptor);
      case "close-job":
        this.jobs.delete(request.job);
        for (const { gateway, jobs } of this.members.values()) if (jobs.delete(request.job)) gateway.handle(request);
        return;
      case "warm-up":
        return this.warmUp(request);
      case "deploy":
        return this.deploy(request.job, request.tasks);
      case "delete-result":
        return this.holders.get(request.file.holder)?.gateway.handle(request);
      default:
        return this.memberOfSlot.get(request.slot)?.gateway.handle(request);
    }
  }

  private warmUp(request: TaskManagerRequest & { kind: "warm-up" }): void {
    const { job, slot } = request;
    try {
      const member = required(this.memberOfSlot, slot);
      this.open(member, job);
      member.gateway.handle(request);
    } catch {
      // The deployment meets the same problem, and reports it.
      this.report({ job, report: { kind: "warm", slot } });
    }
  }

  private deploy(job: number, tasks: readonly TaskDescriptor[]): void {
    const shares = groupBy(tasks, ({ slot }) => this.memberOfSlot.get(slot));
    if (shares.has(undefined)) return this.failSoon(job, tasks, lossError("Its task manager was lost."));
    const placement = tasks.map(({ vertex, subtask, slot }) => ({ vertex, subtask, slot }));
    const spread = shares.size > 1 ? { id: this.spreadRegions++, placement } : undefined;
    for (const [member, share] of shares) {
      try {
        const attempts = this.open(member!, job);
        for (const { attempt } of share) attempts.add(attempt);
        member!.gateway.handle({ kind: "deploy", job, tasks: share, spread });
      } catch (error) {
        for (const { attempt } of share) member!.jobs.get(job)?.attempts.delete(attempt);
        this.failSoon(job, share, describeError(error));
      }
    }
  }

  private open({ gateway, jobs }: Member, job: number): Set<AttemptId> {
    if (!jobs.has(job)) {
      gateway.handle({ kind: "open-job", descriptor: required(this.jobs, job) });
      jobs.set(job, { attempts: new Set(), hasResults: false });
    }
    return required(jobs, job).attempts;
  }

  /** Not within the step of the job that deploys them. */
  private failSoon(job: number, tasks: readonly TaskDescriptor[], error: TaskError): void {
    setImmediate(() => tasks.forEach(({ attempt }) => this.fail(job, attempt, error)));
  }

  private fail(job: number, attempt: AttemptId, error: TaskError): void {
    this.report({ job, report: { kind: "ended", attempt, end: { kind: "failed", error } } });
  }
}

function lossError(message: string): TaskError {
  return { kind: "slot", message, injected: false };
}
