import { availableParallelism, totalmem } from "node:os";
import { type MemoryPool, processMemory } from "../../data/memory.js";
import { IsolatingTaskManager } from "./isolation/isolating-task-manager.js";
import { JobManager, type ManagedTaskManager } from "./job-manager.js";
import { MAX_THREADS } from "./resources/slot-holder.js";

export interface EmbeddedOptions {
  /** The most slots that all jobs together may use. Without it, a job runs about one task per core. */
  readonly slots?: number;
  /** Another file for the slots' threads to run, which calls `serveSlot`. */
  readonly slotEntry?: string;
  /** Unless given, the process's. */
  readonly memory?: MemoryPool;
}

/** A job manager with one task manager, in this process. */
export class EmbeddedCluster extends JobManager {
  readonly memory: MemoryPool;
  private readonly taskManager: IsolatingTaskManager;

  constructor({ slots, slotEntry, memory = processMemory() }: EmbeddedOptions = {}) {
    const cores = availableParallelism();
    super({ isFixed: true, cores: slots === undefined ? cores : undefined });
    this.memory = memory;
    const gateway: ManagedTaskManager = {
      id: "embedded",
      handle: (request) => this.taskManager.handle(request),
      details: () => ({ host: "localhost", dataPort: -1, cores, memoryBytes: totalmem(), lastHeardMs: Date.now() }),
    };
    const options = { entry: slotEntry, memory: this.memory, warmSlots: slots ?? cores };
    this.taskManager = new IsolatingTaskManager(options, (report) => this.receive(gateway, report));
    this.register(gateway, Math.min(slots ?? Infinity, MAX_THREADS));
  }

  /** Starts the first slot's thread now, so that it loads while a statement is planned. */
  warmUp(): void {
    if (!this.isClosed) this.taskManager.threads.start(0);
  }

  override async close(): Promise<void> {
    await super.close();
    await this.taskManager.close();
  }
}
