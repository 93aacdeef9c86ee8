import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../api/http.js";
import { Notice } from "./parts.js";

interface Props {
  readonly title: string;
  readonly action: string;
  readonly isDangerous?: boolean;
  /** If it rejects, the dialog stays and says why. */
  readonly onSubmit: (form: FormData) => Promise<void>;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

export function Dialog({ title, action, isDangerous, onSubmit, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  useLayoutEffect(() => dialog.current!.showModal(), []);

  function submit(event: Event): void {
    event.preventDefault();
    setBusy(true);
    setError(undefined);
    onSubmit(new FormData(event.currentTarget as HTMLFormElement))
      .then(
        () => dialog.current?.close(),
        (failure: unknown) => setError(messageOf(failure)),
      )
      .finally(() => setBusy(false));
  }

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="buttons">
          <button type="button" onClick={() => dialog.current!.close()}>
            Close
          </button>
          <button class={isDangerous ? "primary danger" : "primary"} disabled={isBusy}>
            {isBusy ? "Working…" : action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
