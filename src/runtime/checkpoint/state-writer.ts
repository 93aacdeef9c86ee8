import { randomBytes } from "node:crypto";
import type { Settings } from "../../options/option.js";
import { checkpointing } from "../../options/runtime-options.js";
import type { OperatorSnapshot, StreamChain } from "../operators/stream/stream-operator.js";
import { sharedFileName, type StateOwner, writeOperators } from "./state-file.js";
import type { TaskState } from "./stored-state.js";

/** The most files that one task's state is spread over. Each makes `_metadata` longer. */
const MAX_FILES = 64;

type StoredState = Omit<TaskState, "source">;

/** Stores one task's state at each checkpoint: all of it, or what has changed since the checkpoint before. */
export class StateWriter {
  private readonly isIncremental: boolean;
  private latest: { readonly checkpoint: number; readonly state: StoredState } | null = null;
  private completed = 0;

  constructor(
    private readonly owner: StateOwner,
    private readonly settings: Settings,
  ) {
    this.isIncremental =
      checkpointing.incremental.read(settings) && checkpointing.directory.read(settings) !== undefined;
  }

  checkpointed(checkpoint: number): void {
    this.completed = checkpoint;
  }

  /** Copies the state now, and gives the function that stores the copy. */
  snapshot(chain: StreamChain, checkpoint: number, directory: string): () => Promise<StoredState> {
    // The files of a checkpoint that was given up are deleted, so nothing can build on it.
    const base = this.latest?.checkpoint === this.completed && isWorthExtending(this.latest.state) ? this.latest : null;
    const snapshots = chain.snapshot(base !== null);
    this.latest = null;
    return async () => {
      const { owner, settings, isIncremental } = this;
      // A task that was given up for dead may yet write to the same place.
      const name = `state-${owner.vertex}-${owner.subtask}-${randomBytes(4).toString("hex")}`;
      const file = isIncremental ? sharedFileName(checkpoint, name) : name;
      const written = await writeOperators(directory, file, owner, snapshots, settings);
      const state = base === null ? written : extended(base.state, written, snapshots);
      if (isIncremental) this.latest = { checkpoint, state };
      return state;
    };
  }
}

/** Once the changes are as large as what they change, writing everything costs no more than they did. */
function isWorthExtending({ files }: StoredState): boolean {
  const [whole, ...changes] = files.map(({ length }) => length);
  return files.length > 0 && files.length < MAX_FILES && changes.reduce((sum, length) => sum + length, 0) < whole;
}

function extended(base: StoredState, next: StoredState, snapshots: ReadonlyMap<string, OperatorSnapshot>): StoredState {
  const operators = next.operators.map((operator, at) =>
    snapshots.get(operator.uid)?.onlyChanges
      ? { ...operator, parts: [...base.operators[at].parts, ...operator.parts] }
      : operator,
  );
  const needed = new Set(operators.flatMap(({ parts }) => parts.map(({ file }) => file)));
  return { operators, files: [...base.files, ...next.files].filter(({ name }) => needed.has(name)) };
}
