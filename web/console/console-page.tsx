import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Position } from "../api/http.js";
import { Store, useStore } from "../api/store.js";
import { counted, duration } from "../ui/format.js";
import { Card } from "../ui/parts.js";
import { Output } from "./output.js";
import { ScriptRun } from "./script-run.js";
import { SqlSession } from "./session.js";

const EXAMPLE = `SET 'execution.runtime-mode' = 'streaming';

CREATE TABLE IF NOT EXISTS clicks (page INT) WITH (
  'connector' = 'datagen', 'rows-per-second' = '100', 'fields.page.min' = '1', 'fields.page.max' = '5'
);

SELECT page, COUNT(*) AS clicks FROM clicks GROUP BY page;`;

// These outlive the page's component, so that a query runs on while its job is looked at. The text may hold
// passwords, and is stored nowhere.
const session = new SqlSession();
const draft = new Store("");
const latest = new Store<{ readonly run?: ScriptRun }>({});

export function ConsolePage(): VNode {
  const text = useStore(draft);
  const { run } = useStore(latest);
  const editor = useRef<HTMLTextAreaElement>(null);
  const isBusy = run !== undefined && !run.isOver;
  useEffect(() => editor.current!.focus(), []);

  async function start(): Promise<void> {
    const { value, selectionStart, selectionEnd } = editor.current!;
    if (isBusy || value.trim() === "") return;
    // Blanks stand for what precedes a selection, so that errors have the editor's lines and columns.
    const selection = value.slice(0, selectionStart).replace(/./gu, " ") + value.slice(selectionStart, selectionEnd);
    const started: ScriptRun = new ScriptRun(() => latest.set({ run: started }));
    latest.set({ run: started });
    await started.run(session, selectionStart === selectionEnd ? value : selection);
    const position = started.error?.position;
    if (position && editor.current?.value === value) moveCursor(editor.current, position);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    void start();
  }

  const lines = text.split("\n");
  return (
    <>
      <Card title="SQL" aside={<small>Ctrl+Enter runs the script, or the part that is selected.</small>}>
        <div class="editor">
          <pre aria-hidden="true">{lines.map((_, index) => index + 1).join("\n")}</pre>
          <textarea
            ref={editor}
            aria-label="Script"
            placeholder="SELECT 1 + 1;"
            rows={Math.max(8, lines.length + 1)}
            wrap="off"
            spellcheck={false}
            autocomplete="off"
            autocapitalize="off"
            value={text}
            onInput={({ currentTarget }) => draft.set(currentTarget.value)}
            onKeyDown={onKeyDown}
          />
        </div>
        <footer>
          <button class="primary" disabled={isBusy || text.trim() === ""} onClick={() => void start()}>
            Run
          </button>
          <button disabled={!isBusy} onClick={() => run?.stop()}>
            {run?.state === "stopping" ? "Cancel at once" : "Stop"}
          </button>
          {text === "" && <button onClick={() => draft.set(EXAMPLE)}>Fill in an example</button>}
          <small class="run-status">{run && statusOf(run)}</small>
        </footer>
      </Card>
      {run?.error && (
        <pre class="notice bad" role="alert">
          {run.error.message}
        </pre>
      )}
      {run?.outputs.map((output) => (
        <Output key={output.number} output={output} isAlone={run.statements === 1} />
      ))}
    </>
  );
}

function statusOf({ state, statements, outputs, durationMs, progress }: ScriptRun): string {
  const time = duration(durationMs);
  const place = statements > 1 ? ` statement ${outputs.length} of ${statements}` : "";
  return {
    running: `Running${place} · ${time}${progress === undefined ? "" : ` · ${progress}`}`,
    stopping: "Stopping…",
    finished: `Ran ${counted(statements, "statement")} in ${time}`,
    stopped: `Stopped after ${time}`,
    failed: `Failed${place && ` at${place}`}`,
  }[state];
}

function moveCursor(editor: HTMLTextAreaElement, { line, column }: Position): void {
  const lines = editor.value.split("\n").slice(0, line);
  const last = [...lines.pop()!].slice(0, column - 1).join("");
  const offset = [...lines, last].join("\n").length;
  editor.focus();
  editor.setSelectionRange(offset, offset);
}
