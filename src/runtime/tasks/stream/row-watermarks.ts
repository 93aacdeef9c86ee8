import { type Batch, isValid } from "../../../data/batch.js";
import { readValue } from "../../../data/read.js";
import type { ColumnRef, Expr } from "../../../expr/expr.js";
import type { ChainContext } from "../../operators/operator.js";
import { NO_WATERMARK } from "../../operators/stream/stream-operator.js";
import type { StreamTaskEnvironment } from "./stream-input.js";

/** Compiles a source's watermark expression, as a projection of its own. A NULL moves no watermark. */
export async function compileWatermarks(
  expr: Expr,
  { vertex, services }: StreamTaskEnvironment,
  context: ChainContext,
): Promise<(batch: Batch) => Float64Array> {
  const id = vertex.inputColumns.reduce((highest, column) => Math.max(highest, column.id), 0) + 1;
  const output: ColumnRef = { kind: "column", id, name: "watermark", type: expr.type };
  const operators = [{ kind: "project", assignments: [{ output, expr }] }] as const;
  const chain = await services.createChain({ ...vertex, operators, outputColumns: [output] }, context);
  return (batch) => {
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
}
