import { SqlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { escapeControlsInLines } from "../../common/printable.js";
import type { Batch } from "../../data/batch.js";
import { readRows } from "../../data/read.js";
import { readableSlices } from "../../data/readable-slices.js";
import type { SqlType } from "../../data/types.js";
import { decodeUtf8, encodeUtf8 } from "../../data/utf8.js";
import { flag, text } from "../../options/kinds.js";
import { option, unsetOption } from "../../options/option.js";
import { rowKindsOf } from "../columns/row-kinds.js";
import type { Connector, SinkWriter, SlotContext } from "../connector.js";
import type { StreamConnector, StreamWriter, WriterContext } from "../stream-connector.js";
import { NOTHING_TO_COMMIT, unlessAborted } from "../stream-support.js";
import { printedRow } from "./printed-row.js";

const IDENTIFIER = unsetOption("print-identifier", text, "Starts each line.");
const STANDARD_ERROR = option("standard-error", flag, "false", "Prints to standard error instead of standard output.");

interface PrintSpec {
  readonly types: readonly SqlType[];
  readonly identifier?: string;
}

interface StreamPrintSpec extends PrintSpec {
  readonly standardError: boolean;
  readonly terminal: boolean;
}

/** Prints Flink's `+I[…]` lines. A batch's wait for the commit, because a task that is retried must not print twice. */
export const connector: Connector & StreamConnector = {
  options: () => [IDENTIFIER, STANDARD_ERROR],
  sink({ name, columns, options }, _, overwrite) {
    if (overwrite !== null) throw new SqlError(`Table ${name} prints its rows, so it cannot be overwritten.`);
    const spec: PrintSpec = { types: columns.map(({ type }) => type), identifier: IDENTIFIER.read(options) };
    const stream = STANDARD_ERROR.read(options) ? process.stderr : process.stdout;
    return Promise.resolve({
      connector: "print",
      spec: spec as unknown as Json,
      async commit(prepared) {
        for (const piece of (prepared as Uint8Array[][]).flat()) {
          const lines = decodeUtf8(piece, 0, piece.length);
          await new Promise((written) => stream.write(stream.isTTY ? escapeControlsInLines(lines) : lines, written));
        }
      },
      cleanUp: () => Promise.resolve(),
    });
  },
  write: (spec, context) => Promise.resolve(lineCollector(spec as unknown as PrintSpec, context)),
  streamSink({ columns, options }) {
    const standardError = STANDARD_ERROR.read(options);
    const spec: StreamPrintSpec = {
      types: columns.map(({ type }) => type),
      identifier: IDENTIFIER.read(options),
      standardError,
      terminal: (standardError ? process.stderr : process.stdout).isTTY,
    };
    return Promise.resolve({
      connector: "print",
      spec: spec as unknown as Json,
      accepts: "retract",
      guarantee: "at-least-once",
      ...NOTHING_TO_COMMIT,
    });
  },
  writeStream: (spec, context) => Promise.resolve(linePrinter(spec as unknown as StreamPrintSpec, context)),
};

/** Keeps the lines as bytes, which are not on the JavaScript heap. */
function lineCollector(spec: PrintSpec, context: SlotContext): SinkWriter {
  const pieces: Uint8Array[] = [];
  return {
    write(batch) {
      for (const slice of readableSlices(batch)) {
        const piece = encodeUtf8(linesOf(slice, spec, context));
        context.memory?.hold(piece.length);
        pieces.push(piece);
      }
    },
    prepare: () => Promise.resolve(pieces),
    abort: () => undefined,
  };
}

/** A slot's standard output leads to the main thread, which writes whole pieces and says when it wants more. */
function linePrinter(spec: StreamPrintSpec, context: WriterContext): StreamWriter {
  const stream = spec.standardError ? process.stderr : process.stdout;
  return {
    async write(batch) {
      for (const slice of readableSlices(batch)) {
        const lines = linesOf(slice, spec, context);
        if (lines === "") return;
        const shown = spec.terminal ? escapeControlsInLines(lines) : lines;
        await unlessAborted(new Promise((written) => stream.write(shown, written)), context.signal);
      }
    },
    prepare: () => Promise.resolve(null),
    close: () => Promise.resolve(),
  };
}

function linesOf(batch: Batch, { types, identifier }: PrintSpec, { subtask, parallelism }: SlotContext): string {
  const label = [identifier, parallelism > 1 ? subtask + 1 : undefined].filter(Boolean).join(":");
  const prefix = label === "" ? "" : `${label}> `;
  const kinds = rowKindsOf(batch, types.length);
  return readRows({ ...batch, columns: batch.columns.slice(0, types.length) }, types)
    .map((row, index) => `${prefix}${printedRow(row, types, kinds?.[index])}\n`)
    .join("");
}
