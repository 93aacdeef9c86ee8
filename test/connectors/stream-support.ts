import type { Json } from "../../src/common/json.js";
import type { ConnectorTable, PlanningContext } from "../../src/connectors/connector.js";
import { loadMessageFormat, type Messages } from "../../src/connectors/formats/message-format.js";
import { allFields } from "../../src/connectors/formats/sample.js";
import { loadConnector, openStreamSource } from "../../src/connectors/registry.js";
import type { SourceEvent, StreamContext } from "../../src/connectors/stream-connector.js";
import { batchOf } from "../../src/data/builders.js";
import { readRows } from "../../src/data/read.js";
import { type Field, TINYINT } from "../../src/data/types.js";
import type { Value } from "../../src/data/value.js";
import { slotContext, typesOf } from "./support.js";

export function streamContext(overrides: Partial<StreamContext> = {}) {
  const warnings: string[] = [];
  const counts: Record<string, number> = {};
  return {
    ...slotContext({ warn: (message) => void warnings.push(message) }),
    signal: new AbortController().signal,
    count: (name: string, amount: number) => void (counts[name] = (counts[name] ?? 0) + amount),
    ...overrides,
    warnings,
    counts,
  };
}

export type Positions = Map<string, Json>;

/** Plans a stream of every column. Its readers keep rows and positions as a task would. */
export async function planStream(table: ConnectorTable, planning: PlanningContext) {
  const source = await openStreamSource(table, planning);
  const scan = source.scan(allFields(table.columns));
  const connector = await loadConnector(scan.connector);
  const types = [...typesOf(table.columns), ...(source.changelog === "insert-only" ? [] : [TINYINT])];
  const handles = structuredClone(scan.handles);

  function reader(overrides: Partial<StreamContext> = {}, restored: Positions | null = null) {
    const context = streamContext({ handle: (name) => handles![name], ...overrides });
    const { events } = connector.readStream!(JSON.parse(JSON.stringify(scan.spec)), { ...context, restored });
    const iterator = events[Symbol.asyncIterator]();
    const seen = { events: [] as SourceEvent[], rows: [] as Value[][], positions: new Map() as Positions };
    /** Reads until the source ends or `enough` holds. */
    async function read(enough = () => false) {
      while (!enough()) {
        const { done, value: event } = await iterator.next();
        if (done) break;
        seen.events.push(event);
        if (event.kind === "assigned") for (const [split, at] of event.positions) seen.positions.set(split, at);
        if ("position" in event) seen.positions.set(event.split, JSON.parse(JSON.stringify(event.position)));
        if (event.kind === "rows") for (const row of readRows(event.batch, types)) seen.rows.push(row);
      }
      return seen;
    }
    return { ...seen, warnings: context.warnings, read, close: async () => void (await iterator.return?.()) };
  }

  /** One run of a job whose readers each stop after so many events, and the checkpoint that it leaves. */
  async function run(parallelism = 1, restored: Positions | null = null, maxEvents = Infinity) {
    const all = { rows: [] as Value[][], positions: new Map() as Positions, warnings: [] as string[] };
    for (let subtask = 0; subtask < parallelism; subtask++) {
      const one = reader({ subtask, parallelism }, restored);
      await one.read(() => one.events.length >= maxEvents);
      await one.close();
      all.rows = all.rows.concat(one.rows);
      all.warnings.push(...one.warnings);
      for (const [split, position] of one.positions) all.positions.set(split, position);
    }
    return all;
  }

  return { source, scan, reader, run };
}

/** With other bytes between them, as in a Kafka response. */
export function messagesFrom(values: readonly (string | Uint8Array | null)[]): Messages {
  const [starts, ends] = [new Int32Array(values.length).fill(-1), new Int32Array(values.length).fill(-1)];
  let bytes = Buffer.alloc(0);
  values.forEach((value, index) => {
    if (value === null) return;
    const filler = Buffer.from('9"}\xff', "latin1");
    starts[index] = bytes.length + filler.length;
    ends[index] = starts[index] + Buffer.byteLength(value);
    bytes = Buffer.concat([bytes, filler, Buffer.from(value), filler]);
  });
  return { length: values.length, bytes, starts, ends };
}

export async function messageCodec(name: string, fields: Field[], options = {}, metadata: string[] = []) {
  const format = await loadMessageFormat(name);
  const schema = { fields, options, subject: "orders-value" };
  const context = streamContext();
  const kinds = format.changelog === "insert-only" ? [] : [TINYINT];
  const types = [...typesOf(fields), ...metadata.map((key) => format.metadata!.get(key)!), ...kinds];
  let decoder: ReturnType<typeof format.decoder> | undefined;
  let encoder: ReturnType<typeof format.encoder> | undefined;
  return {
    ...context,
    async decode(...values: (string | Uint8Array | null)[]) {
      format.check(schema, "read");
      decoder ??= format.decoder(schema, { fields: fields.map((_, index) => index), metadata }, context);
      const { batch, origins } = await decoder(messagesFrom(values));
      return { rows: readRows(batch, types), origins: origins && [...origins] };
    },
    async encode(...rows: Value[][]) {
      format.check(schema, "write");
      encoder ??= format.encoder(schema, context);
      const { bytes, starts, ends } = await encoder(batchOf([...typesOf(fields), ...kinds], rows));
      return [...starts].map((start, index) => Buffer.from(bytes.subarray(start, ends[index])));
    },
  };
}

export async function inferMessages(name: string, values: (string | Uint8Array)[], options = {}) {
  return (await loadMessageFormat(name)).infer!(messagesFrom(values), options);
}
