import type { Call } from "../../expr.js";
import type { ExprCompiler } from "../compiler.js";
import type { Operand } from "../operand.js";

/** Writes a call as inline code, or gives `undefined`, having written nothing, for arguments that it does not cover. */
export type FastPath = (call: Call, args: readonly Operand[], compiler: ExprCompiler) => Operand | undefined;
