import { randomUUID } from "node:crypto";
import { DataError, SqlError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { typeName } from "../../data/types.js";
import type { BroadcastHandle } from "../broadcast-handle.js";
import type { Connector, ConnectorTable, PlanningContext } from "../connector.js";
import type { ReaderContext, SourceEvent, StreamConnector } from "../stream-connector.js";
import { unlessAborted } from "../stream-support.js";
import { type Credit, type Delivery, Mailbox, WINDOW } from "./protocol.js";
import { startPump } from "./pump.js";

interface Feed {
  /** The types that its batches have. */
  readonly signature: string;
  /** `null` once a job has taken them. */
  batches: AsyncIterable<Batch> | null;
}

type Spec = { readonly channel: string; readonly table: string };

const SPLIT = "the iterable";

/**
 * Gives a table with `'connector' = 'iterable'` its rows, for one job to read. Each batch has all of the table's
 * columns. Registering again replaces them.
 */
export function registerIterable(
  table: Pick<ConnectorTable, "name" | "columns">,
  batches: AsyncIterable<Batch>,
  context: Pick<PlanningContext, "connectionState">,
): void {
  feedsOf(context).set(table.name, { signature: signatureOf(table), batches });
}

/** Rows that the caller's program produces while the job runs. */
export const connector: Connector & StreamConnector = {
  drop: (table, context) => void feedsOf(context).delete(table.name),

  streamNeed: () => ({ reason: "its rows come from an iterable, which may never end" }),

  streamSource(table, context) {
    const feed = feedsOf(context).get(table.name);
    if (feed?.signature !== signatureOf(table)) {
      throw new SqlError(
        `Table ${table.name} has no iterable. Only a program can give it one, through its connection.`,
      );
    }
    const spec: Spec = { channel: `weir-iterable-${randomUUID()}`, table: table.name };
    let columns: readonly number[] = [];
    return Promise.resolve({
      bounded: false,
      changelog: "insert-only",
      identity: {},
      scan(request) {
        columns = request.columns.map(({ index }) => index);
        const handles = { [spec.channel]: { broadcastChannel: spec.channel } satisfies BroadcastHandle };
        return { connector: "iterable", spec, handles, usefulReaders: 1, replayable: false };
      },
      serve() {
        const { batches } = feed;
        if (batches === null) {
          throw new SqlError(`The iterable of table ${table.name} can be read only once. Give the table a new one.`);
        }
        feed.batches = null;
        return startPump(spec.channel, batches, columns);
      },
    });
  },

  readStream: (spec, context) => ({ events: receive(spec as Spec, context) }),
};

function feedsOf(context: Pick<PlanningContext, "connectionState">): Map<string, Feed> {
  return context.connectionState("iterables", () => new Map<string, Feed>());
}

function signatureOf({ columns }: Pick<ConnectorTable, "columns">): string {
  return columns.map(({ type }) => typeName(type)).join();
}

async function* receive({ channel, table }: Spec, { subtask, signal }: ReaderContext): AsyncGenerator<SourceEvent> {
  yield { kind: "assigned", positions: new Map(subtask === 0 ? [[SPLIT, null]] : []) };
  if (subtask > 0) return;
  const mailbox = new Mailbox<Delivery, Credit>(channel);
  try {
    for (mailbox.send(WINDOW); ; mailbox.send(1)) {
      if (mailbox.isEmpty) yield { kind: "caught-up", split: SPLIT };
      const delivery = await unlessAborted(mailbox.receive(), signal);
      if (delivery.kind === "failure")
        throw new DataError(`The iterable of table ${table} failed: ${delivery.message}`);
      if (delivery.kind === "end") break;
      yield { kind: "rows", split: SPLIT, batch: delivery.batch, position: null };
    }
    yield { kind: "finished", split: SPLIT, position: null };
  } finally {
    mailbox.close();
  }
}
