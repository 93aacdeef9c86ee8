/** A handle that is an array, such as a table's batches, goes to another process item by item, after its job. */
import { required } from "../../../common/assert.js";
import { type Lease, processMemory } from "../../../data/memory.js";
import type { JobDescriptor } from "../../tasks/protocol.js";
import type { TaskManagerRequest } from "../protocol.js";
import { inSharedMemory } from "./wire.js";

/** How much of ended jobs' tables may wait for the garbage collector. */
const MAX_DROPPED_BYTES = 64 * 2 ** 20;

export interface HandleItem {
  readonly kind: "handle-item";
  readonly job: number;
  readonly name: string;
  readonly item: unknown;
}

/** The messages that open a job. */
export function* openingInItems(
  descriptor: JobDescriptor,
): Iterable<{ readonly kind: "request"; readonly request: TaskManagerRequest } | HandleItem> {
  const entries = Object.entries(descriptor.handles);
  const handles = Object.fromEntries(entries.map(([name, value]) => [name, Array.isArray(value) ? [] : value]));
  yield { kind: "request", request: { kind: "open-job", descriptor: { ...descriptor, handles } } };
  for (const [name, value] of entries) {
    if (Array.isArray(value)) for (const item of value) yield { kind: "handle-item", job: descriptor.job, name, item };
  }
}

/** Fills the handles of open jobs with their items, in shared memory that it counts. */
export class HandleCopies {
  private readonly jobs = new Map<number, { readonly handles: JobDescriptor["handles"]; readonly memory: Lease }>();
  private droppedBytes = 0;

  constructor(private readonly collectGarbage: () => void) {}

  open({ job, handles }: JobDescriptor): void {
    this.jobs.set(job, { handles, memory: processMemory().lease() });
  }

  add({ job, name, item }: HandleItem): void {
    const { handles, memory } = required(this.jobs, job);
    const { copy, bytes } = inSharedMemory(item);
    (handles[name] as unknown[]).push(copy);
    memory.hold(bytes);
  }

  close(job: number): void {
    const { memory } = required(this.jobs, job);
    this.jobs.delete(job);
    this.droppedBytes += memory.heldBytes;
    memory.release();
    if (this.droppedBytes < MAX_DROPPED_BYTES) return;
    this.droppedBytes = 0;
    setImmediate(this.collectGarbage);
  }

  closeAll(): void {
    for (const job of [...this.jobs.keys()]) this.close(job);
  }
}
