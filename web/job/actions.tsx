import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { cancelJob, rescale, takeSavepoint } from "../api/job-actions.js";
import type { JobModel, VertexModel } from "../api/model.js";
import { Dialog } from "../ui/dialog.js";
import { Table } from "../ui/table.js";
import { VertexName } from "./vertex-name.js";

interface Props {
  readonly job: JobModel;
  /** Is given a sentence for the user. */
  readonly onDone: (outcome: string) => void;
}

type DialogProps = Props & { readonly onClose: () => void };

const DIALOGS = { rescale: RescaleDialog, savepoint: SavepointDialog, cancel: CancelDialog };

export function Actions({ job, onDone }: Props): VNode {
  const [open, setOpen] = useState<keyof typeof DIALOGS>();
  const Open = open && DIALOGS[open];
  return (
    <div class="buttons">
      {job.stream && <button onClick={() => setOpen("rescale")}>Rescale…</button>}
      {job.stream && <button onClick={() => setOpen("savepoint")}>Savepoint…</button>}
      <button class="danger" onClick={() => setOpen("cancel")}>
        Cancel…
      </button>
      {Open && <Open job={job} onDone={onDone} onClose={() => setOpen(undefined)} />}
    </div>
  );
}

function CancelDialog({ job, onClose }: DialogProps): VNode {
  return (
    <Dialog
      title="Cancel the job?"
      action="Cancel job"
      isDangerous
      onSubmit={() => cancelJob(job.id)}
      onClose={onClose}
    >
      <p>
        <b>{job.name}</b> ends at once, and output that is not yet committed is dropped.
        {job.stream && " To end it in good order, stop it at a savepoint instead."}
      </p>
    </Dialog>
  );
}

function SavepointDialog({ job, onDone, onClose }: DialogProps): VNode {
  async function submit(form: FormData): Promise<void> {
    const path = await takeSavepoint(job.id, form.get("directory") as string, form.has("stops"));
    onDone(`The savepoint is in ${path}`);
  }
  return (
    <Dialog title="Take a savepoint" action="Take savepoint" onSubmit={submit} onClose={onClose}>
      <label>
        Directory
        <input name="directory" required spellcheck={false} defaultValue={job.stream?.savepointDirectory ?? ""} />
        <small>A folder of the job manager's machine, or an s3:// prefix.</small>
      </label>
      <label class="check">
        <input name="stops" type="checkbox" /> Stop the job at this savepoint
      </label>
    </Dialog>
  );
}

function RescaleDialog({ job, onClose }: DialogProps): VNode {
  // As they were when it opened, so that only what the user changed is sent.
  const [vertices] = useState(job.vertices);
  const submit = (form: FormData): Promise<void> =>
    rescale(
      job.id,
      vertices
        .map((vertex) => [vertex, Number(form.get(String(vertex.id)))] as const)
        .filter(([{ bounds }, wanted]) => wanted !== bounds?.upper),
    );
  const field = ({ id, bounds }: VertexModel): VNode => (
    <input
      name={String(id)}
      aria-label={`Parallelism of vertex ${id}`}
      type="number"
      required
      min={1}
      max={bounds?.max}
      readOnly={bounds?.max === 1}
      title={bounds?.max === 1 ? "It can only run as one task." : undefined}
      defaultValue={String(bounds?.upper)}
    />
  );
  return (
    <Dialog title="Rescale" action="Rescale" onSubmit={submit} onClose={onClose}>
      <p>The job takes a checkpoint and restarts from it, with as many of these tasks as the slots allow.</p>
      <Table
        rows={vertices}
        columns={[
          ["Vertex", (vertex) => <VertexName vertex={vertex} />, "text"],
          ["Now", ({ tasks }) => tasks.length, "number"],
          ["Wanted", field, "number"],
        ]}
      />
    </Dialog>
  );
}
