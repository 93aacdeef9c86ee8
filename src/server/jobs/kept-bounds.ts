import { isDeepStrictEqual } from "node:util";
import { DataError } from "../../common/errors.js";
import { type StreamJobGraph, streamVerticesOf } from "../../planner/job-graph.js";
import type { CheckpointStore } from "../../runtime/checkpoint/checkpoint-store.js";
import { seal, unseal } from "../../runtime/checkpoint/sealed-files.js";
import type { Bounds, Requirements } from "../../runtime/cluster/stream-controls.js";
import { childOf } from "../../runtime/storage/location.js";

const FILE = "_bounds";
const KIND = "bounds";

interface Owner {
  readonly job: string;
  readonly vertices: readonly { readonly id: number; readonly parallelism: number; readonly maxParallelism: number }[];
}

interface Contents {
  readonly owner: Owner;
  readonly bounds: readonly (readonly [vertex: number, bounds: Bounds])[];
}

/**
 * The bounds that an operator gave a stream. They lie beside its checkpoints, since a job manager with `--job` keeps
 * nothing else, and hold only for the same job with the same plan.
 */
export class KeptBounds {
  private readonly owner: Owner;

  constructor(
    private readonly store: CheckpointStore,
    job: string,
    planned: StreamJobGraph,
  ) {
    const vertices = streamVerticesOf(planned);
    this.owner = {
      job,
      vertices: vertices.map(({ id, parallelism, maxParallelism }) => ({ id, parallelism, maxParallelism })),
    };
  }

  /** Deletes those that are damaged or no longer hold. */
  async load(warn: (message: string) => void): Promise<Requirements | undefined> {
    const { store } = this;
    const bytes = await store.readBeside(FILE);
    if (bytes === null) return undefined;
    const path = childOf(store.directory!, FILE);
    try {
      const { owner, bounds } = unseal<Contents>(bytes, path, KIND);
      if (!store.isFresh && isDeepStrictEqual(owner, this.owner)) return new Map(bounds);
    } catch (error) {
      if (!(error instanceof DataError)) throw error;
      warn(`${path} cannot be read, so the job has its first resource requirements again.`);
    }
    await store.writeBeside(FILE, null);
    return undefined;
  }

  save(requirements: Requirements): Promise<void> {
    const bounds = [...requirements].filter(([vertex]) => this.owner.vertices.some(({ id }) => id === vertex));
    return this.store.writeBeside(FILE, seal(KIND, { owner: this.owner, bounds } satisfies Contents));
  }
}
