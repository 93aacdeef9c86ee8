import { type Batch, isValid, type NumberArray } from "../../../data/batch.js";
import { readValue } from "../../../data/read.js";
import { sliceBatch } from "../../../data/slice.js";
import { isTimestamp } from "../../../data/types.js";
import type { ColumnRef, Expr } from "../../../expr/expr.js";
import type { ChainContext } from "../../operators/operator.js";
import { NO_WATERMARK } from "../../operators/stream/stream-operator.js";
import type { StreamTaskEnvironment } from "./stream-input.js";

/**
 * Compiles a source's watermark expression, as a projection of its own. A NULL moves no watermark. With `onlyHighest`,
 * the result may leave out any rows but one with the batch's highest.
 */
export async function compileWatermarks(
  expr: Expr,
  { vertex, services }: StreamTaskEnvironment,
  context: ChainContext,
  onlyHighest: boolean,
): Promise<(batch: Batch) => Float64Array> {
  const id = vertex.inputColumns.reduce((highest, column) => Math.max(highest, column.id), 0) + 1;
  const output: ColumnRef = { kind: "column", id, name: "watermark", type: expr.type };
  const operators = [{ kind: "project", assignments: [{ output, expr }] }] as const;
  const chain = await services.createChain({ ...vertex, operators, outputColumns: [output] }, context);
  const ofEachRow = (batch: Batch): Float64Array => {
    const watermarks = new Float64Array(batch.length);
    let at = 0;
    for (const { length, columns } of chain.process(batch)) {
      const [column] = columns;
      for (let row = 0; row < length; row++, at++) {
        if (!isValid(column.validity, row)) watermarks[at] = NO_WATERMARK;
        else
          watermarks[at] =
            column.encoding === "number" ? column.values[row] : Number(readValue(column, expr.type, row));
      }
    }
    return watermarks;
  };
  const time = onlyHighest ? risesWith(expr) : undefined;
  if (time === undefined) return ofEachRow;
  const index = vertex.inputColumns.findIndex((column) => column.id === time.id);
  return (batch) => {
    const column = batch.columns[index];
    if (column.encoding !== "number" || column.validity !== null) return ofEachRow(batch);
    const row = rowOfGreatest(column.values);
    return ofEachRow(sliceBatch(batch, row, row + 1));
  };
}

/** The column whose greatest value gives the highest watermark, for the usual `time - INTERVAL '5' SECOND`. */
function risesWith(expr: Expr): ColumnRef | undefined {
  if (expr.kind !== "call") return expr.kind === "column" ? expr : undefined;
  if (expr.name !== "-" || !isTimestamp(expr.type)) return undefined;
  const [time, delay] = expr.args;
  return delay.kind === "literal" && delay.type.kind === "INTERVAL_DAY_TIME" ? risesWith(time) : undefined;
}

function rowOfGreatest(values: NumberArray): number {
  let found = 0;
  let greatest = -Infinity;
  for (let row = 0; row < values.length; row++) if (values[row] > greatest) greatest = values[(found = row)];
  return found;
}
