import { BOOLEAN } from "../../data/types.js";
import type { FunctionWriter } from "./function-writer.js";
import { isFalse, isTrue, NEVER, type Operand, operand } from "./operand.js";

/** Three-valued OR (`decisive` is true) or AND (false), which stops at the first part with the decisive value. */
export function shortCircuit(writer: FunctionWriter, decisive: boolean, parts: readonly (() => Operand)[]): Operand {
  const value = writer.variable(String(decisive));
  const sawNull = writer.variable("false", "sawNull");
  let nullable = false;
  writer.escapable((leave) => {
    for (const compilePart of parts) {
      const part = compilePart();
      writer.line(`if (${decisive ? isTrue(part) : isFalse(part)}) ${leave}`);
      if (part.isNull === NEVER) continue;
      nullable = true;
      writer.line(`if (${part.isNull}) ${sawNull} = true;`);
    }
    writer.line(`${value} = ${!decisive};`);
  });
  return operand(BOOLEAN, nullable ? `(${sawNull} && ${value} !== ${decisive})` : NEVER, value);
}
