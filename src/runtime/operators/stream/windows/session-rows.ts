import type { Batch } from "../../../../data/batch.js";
import { typesOf } from "../../../../data/types.js";
import { NONE } from "../../../state/part.js";
import { TimedItems } from "../../../state/sorted-items.js";
import { rowKindsOf } from "../stream-input.js";
import { SessionOperator, type SessionSpec } from "./session-operator.js";

/** Rows belong to the key, in order of time, so none has to move when sessions merge. */
export class RowsInSessions extends SessionOperator<SessionSpec> {
  private readonly waiting = new TimedItems(this.keys);
  private readonly rows = this.waiting.row(typesOf(this.input.columns));
  private readonly kinds = this.waiting.number();

  protected open(batch: Batch): (row: number, session: number, time: number) => void {
    const { waiting, rows } = this;
    const kinds = rowKindsOf(this.input, batch);
    return (row, session, time) => {
      const item = waiting.insert(this.sessions.ownerOf(session), time);
      rows.set(item, rows.codec.encode(batch.columns, row));
      this.kinds.set(item, kinds[row]);
    };
  }

  protected merge(): void {}

  protected write(session: number, start: number, end: number): boolean {
    const { waiting } = this;
    const item = waiting.first(this.sessions.ownerOf(session));
    const next = waiting.next(item);
    this.output.encoded(this.rows.get(item)).value(start).value(end).endRow(this.kinds.get(item));
    waiting.remove(item);
    return next === NONE || waiting.time(next) > end;
  }
}
