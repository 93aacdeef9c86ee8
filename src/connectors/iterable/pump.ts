import { messageOf } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { compactBatch } from "../../data/compact.js";
import { unlessAborted } from "../stream-support.js";
import { type Credit, type Delivery, Mailbox } from "./protocol.js";

/** Sends some columns of the batches to a reader, asking for one only when it may be sent. Returns what stops that. */
export function startPump(channel: string, batches: AsyncIterable<Batch>, columns: readonly number[]): () => void {
  const iterator = batches[Symbol.asyncIterator]();
  const mailbox = new Mailbox<Credit, Delivery>(channel);
  const stopped = new AbortController();
  const { signal } = stopped;
  let isOpen = true;

  async function pump(): Promise<void> {
    for (let credit = 0; ; credit--) {
      if (credit === 0) credit = await unlessAborted(mailbox.receive(), signal);
      const next = await unlessAborted(Promise.resolve(iterator.next()), signal);
      if (next.done === true) return void (isOpen = false);
      const { length, columns: all } = next.value;
      mailbox.send({ kind: "batch", batch: compactBatch({ length, columns: columns.map((index) => all[index]) }) });
    }
  }

  const finish = (last: Delivery): void => void (signal.aborted || mailbox.send(last));
  pump().then(
    () => finish({ kind: "end" }),
    (error: unknown) => finish({ kind: "failure", message: messageOf(error) }),
  );

  return () => {
    stopped.abort();
    mailbox.close();
    // Not awaited: a generator that waits for its next item only returns once that has come. The job's outcome stands.
    if (isOpen) (async () => iterator.return?.())().catch(() => undefined);
  };
}
