import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count, counted } from "../ui/format.js";
import { Card, Notice } from "../ui/parts.js";
import { type Column, Table } from "../ui/table.js";
import { type Change, HELD_ROWS, type ResultRows, SHOWN_ROWS } from "./result-rows.js";
import type { StatementOutput } from "./script-run.js";

const SHOWN_CHARACTERS = 2000;

/** A statement that gave nothing has no card. */
export function Output({ output, isAlone }: { output: StatementOutput; isAlone: boolean }): VNode | null {
  const { number, job, isDetached, notes, result } = output;
  const [showsChanges, setShowsChanges] = useState(false);
  const rows = useMemo(
    () => result && <Rows result={result} showsChanges={showsChanges} />,
    [result, result?.received, showsChanges],
  );
  if (job === undefined && result === undefined && notes.length === 0) return null;
  const aside = (
    <>
      {result && !result.head.preformatted && <small>{extentOf(result, showsChanges)}</small>}
      {job && <a href={`#/jobs/${job}`}>Open the job</a>}
      {result?.isUpdating && (
        <div class="button-group">
          <button aria-pressed={!showsChanges} onClick={() => setShowsChanges(false)}>
            Table
          </button>
          <button aria-pressed={showsChanges} onClick={() => setShowsChanges(true)}>
            Changes
          </button>
        </div>
      )}
    </>
  );
  return (
    <Card title={isAlone ? "Result" : `Result of statement ${number}`} aside={aside}>
      {notes.map(({ kind, message }) =>
        kind === "warning" ? <Notice tone="warning">{message}</Notice> : <p class="caption">{message}</p>,
      )}
      {isDetached && <Notice tone="good">The job has started, and runs on without this page.</Notice>}
      {result?.isUpdating && result.isFull && (
        <Notice tone="warning">The query was stopped, as the console holds at most {count(HELD_ROWS)} rows.</Notice>
      )}
      {rows}
    </Card>
  );
}

function Rows({ result, showsChanges }: { result: ResultRows; showsChanges: boolean }): VNode {
  const { head, changes, isUpdating } = result;
  if (head.preformatted) return <pre class="result">{changes.map(({ fields }) => fields.join(" ")).join("\n")}</pre>;
  type Row = Partial<Change> & Pick<Change, "fields">;
  const columns = head.columns.map(({ name }, position): Column<Row> => {
    return [name, ({ fields }) => cell(fields[position]), result.isNumber(position) ? "number" : undefined];
  });
  const newestFirst = head.stream !== undefined && head.stream.order.length === 0;
  const listed = newestFirst || showsChanges ? changes.toReversed() : changes;
  const rows: readonly Row[] = isUpdating && !showsChanges ? result.table().map((fields) => ({ fields })) : listed;
  return (
    <div class="result">
      <Table rows={rows} columns={showsChanges ? [["op", ({ kind }) => kind], ...columns] : columns} />
    </div>
  );
}

function cell(text: string | null): VNode | string {
  if (text === null) return <i class="null">NULL</i>;
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
}

function extentOf({ head, size, received, isUpdating, isFull }: ResultRows, showsChanges: boolean): string {
  if (head.stream === undefined) return isFull ? `The first ${SHOWN_ROWS} rows. There are more.` : counted(size, "row");
  const isTable = isUpdating && !showsChanges;
  const total = showsChanges ? counted(received, "change") : counted(size, "row");
  const part = (isTable ? size : received) > SHOWN_ROWS ? `The ${isTable ? "first" : "latest"} ${SHOWN_ROWS} of ` : "";
  return part + total + (showsChanges || (!isUpdating && head.stream.order.length === 0) ? ", newest first" : "");
}
