import { SqlError } from "../../common/errors.js";
import type { Json } from "../../common/json.js";
import { escapeControlsInLines } from "../../common/printable.js";
import type { Batch } from "../../data/batch.js";
import { readRows } from "../../data/read.js";
import type { SqlType } from "../../data/types.js";
import { flag, text } from "../../options/kinds.js";
import { option, unsetOption } from "../../options/option.js";
import type { Connector, SinkWriter, SlotContext } from "../connector.js";
import { printedRow } from "./printed-row.js";

const IDENTIFIER = unsetOption("print-identifier", text, "Starts each line.");
const STANDARD_ERROR = option("standard-error", flag, "false", "Prints to standard error instead of standard output.");

interface PrintSpec {
  readonly types: readonly SqlType[];
  readonly identifier?: string;
}

/** Prints Flink's `+I[…]` lines. They wait for the commit, because a task that is retried must not print twice. */
export const connector: Connector = {
  options: () => [IDENTIFIER, STANDARD_ERROR],
  sink({ name, columns, options }, _, overwrite) {
    if (overwrite !== null) throw new SqlError(`Table ${name} prints its rows, so it cannot be overwritten.`);
    const spec: PrintSpec = { types: columns.map(({ type }) => type), identifier: IDENTIFIER.read(options) };
    const stream = STANDARD_ERROR.read(options) ? process.stderr : process.stdout;
    return Promise.resolve({
      connector: "print",
      spec: spec as unknown as Json,
      async commit(prepared) {
        for (const lines of (prepared as string[][]).flat()) {
          await new Promise((written) => stream.write(stream.isTTY ? escapeControlsInLines(lines) : lines, written));
        }
      },
      cleanUp: () => Promise.resolve(),
    });
  },
  write: (spec, context) => Promise.resolve(lineCollector(spec as unknown as PrintSpec, context)),
};

function lineCollector({ types, identifier }: PrintSpec, { subtask, parallelism }: SlotContext): SinkWriter {
  const label = [identifier, parallelism > 1 ? subtask + 1 : undefined].filter(Boolean).join(":");
  const prefix = label === "" ? "" : `${label}> `;
  const linesOf = (batch: Batch): string[] =>
    readRows(batch, types).map((row) => `${prefix}${printedRow(row, types)}\n`);
  const pieces: string[] = [];
  return {
    write: (batch) => void pieces.push(linesOf(batch).join("")),
    prepare: () => Promise.resolve(pieces),
    abort: () => undefined,
  };
}
