import { CancelledError, JobError, messageOf } from "../common/errors.js";
import type { Settings } from "../options/option.js";
import { checkpointing } from "../options/runtime-options.js";
import { newSavepointPath, readCheckpoint, writeSavepoint } from "../runtime/checkpoint/checkpoint-files.js";
import type { RunningStream } from "../runtime/cluster/cluster.js";
import { parseLocation } from "../runtime/storage/location.js";
import { onAbort } from "../common/abort.js";
import { type JobContext } from "./job.js";

/** Waits for a stream's input to end. The signal stops it in good order instead, after which this throws. */
export async function runUntilStopped(
  job: RunningStream,
  name: string,
  takesCheckpoints: boolean,
  { observer, signal, closing, planning }: JobContext,
): Promise<void> {
  const option = checkpointing.savepointDirectory;
  const given = option.read(planning.settings);
  const folder = given === undefined ? given : parseLocation(given, `Option '${option.key}'`, planning.directory);
  let saving: Promise<string> | undefined;
  const stop = (): void => {
    if (closing.aborted) return;
    observer.onStopping?.(() => job.cancel());
    if (folder !== undefined && !takesCheckpoints) void Promise.allSettled([(saving = job.savepoint(folder))]);
    job.stop();
  };
  const listeners = [onAbort(closing, () => job.cancel()), onAbort(signal, stop)];
  const { kind, checkpoint } = await job.result.finally(() => listeners.forEach((stopListening) => stopListening()));
  if (kind === "finished") return;
  observer.onNotice?.(
    checkpoint === null
      ? "Stopped. There is no checkpoint to resume from."
      : `Stopped at checkpoint ${checkpoint}. Run the script again to resume.`,
  );
  // Only a copy of the very last checkpoint is followed by no output that restoring it would repeat.
  if (folder !== undefined && checkpoint !== null) saving = copy(checkpoint, folder, name, planning.settings);
  const savepoint = await saving;
  if (savepoint !== undefined) observer.onNotice?.(`Savepoint: ${savepoint}`);
  throw new CancelledError("The stream was stopped.", savepoint);
}

async function copy(checkpoint: string, folder: string, name: string, settings: Settings): Promise<string> {
  try {
    const path = newSavepointPath(folder, name);
    await writeSavepoint(await readCheckpoint(checkpoint, settings), path, settings);
    return path;
  } catch (error) {
    throw new JobError(`The job has stopped, but its savepoint could not be written: ${messageOf(error)}`);
  }
}
