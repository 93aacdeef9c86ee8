import { required } from "../../common/assert.js";
import { isBinary, isText } from "../../data/types.js";
import type { FunctionContext, Implementation } from "../../functions/definition.js";
import { scalarFunction } from "../../functions/registry.js";
import { argumentOf, isVolatile } from "../build.js";
import type { Call, ColumnId, Expr } from "../expr.js";
import { valueOf } from "../literal.js";
import { exprKey, operandsOf } from "../walk.js";
import { controlFlow } from "./control-flow.js";
import { fastPaths } from "./fast-paths/index.js";
import type { FunctionWriter } from "./function-writer.js";
import { anyNull, boxed, boxedOperand, isTrue, literalOperand, NEVER, type Operand } from "./operand.js";
import { located } from "./support.js";

/**
 * Writes the code of expressions. A call becomes inline code where a fast path knows how, and otherwise a call of the
 * function's plain implementation.
 */
export class ExprCompiler {
  private readonly columns = new Map<ColumnId, () => Operand>();

  constructor(
    readonly writer: FunctionWriter,
    readonly context: FunctionContext,
  ) {}

  /** A compiler like this one for another function. */
  forFunction(writer: FunctionWriter): ExprCompiler {
    return new ExprCompiler(writer, this.context);
  }

  /** Says how to read a column. `read` is only called if the code needs the value. */
  define(id: ColumnId, read: () => Operand): void {
    this.columns.set(id, read);
  }

  compile(expr: Expr): Operand {
    if (expr.kind === "column") return required(this.columns, expr.id)();
    if (expr.kind === "literal") return literalOperand(this.writer, expr.type, valueOf(expr));
    return isVolatile(expr) ? this.compileCall(expr) : this.writer.once(exprKey(expr), () => this.compileCall(expr));
  }

  /** Runs the statement `otherwise` as soon as one part of the condition is not true. */
  require(condition: Expr, otherwise: string): void {
    for (const part of operandsOf("AND", condition))
      this.writer.line(`if (!${isTrue(this.compile(part))}) ${otherwise}`);
  }

  /** The call's result, given the code of its arguments. */
  apply(call: Call, args: readonly Operand[]): Operand {
    for (const fastPath of fastPaths.get(call.name) ?? []) {
      const result = fastPath(call, args, this);
      if (result !== undefined) return result;
    }
    const result = this.writer.variable("null");
    const { acceptsNulls, cutsText } = scalarFunction(call.name);
    const skip = acceptsNulls === true ? NEVER : anyNull(args);
    const guard = cutsText === true ? "toBeCut" : "toBeCopied";
    const values = args.map((arg) => {
      const value = acceptsNulls === true ? boxed(arg) : arg.value;
      return isText(arg.type) || isBinary(arg.type) ? `${guard}(${value})` : value;
    });
    this.writer.line(`${skip === NEVER ? "" : `if (!${skip}) `}${this.plainCall(call, values, result)}`);
    return boxedOperand(call.type, result);
  }

  /** A statement that puts what the plain implementation makes of `values` in the variable `target`. */
  plainCall(call: Call, values: readonly string[], target: string): string {
    const implementation = this.writer.bind(this.implement(call), "implementation");
    const position = this.writer.bind(call.position, "position");
    return `try { ${target} = ${implementation}(${values.join(", ")}); } catch (error) { throw located(error, ${position}); }`;
  }

  private compileCall(call: Call): Operand {
    const lazily = controlFlow.get(call.name);
    if (lazily !== undefined) return lazily(call, this);
    return this.apply(
      call,
      call.args.map((arg) => this.compile(arg)),
    );
  }

  private implement(call: Call): Implementation {
    try {
      return scalarFunction(call.name).implement({ args: call.args.map(argumentOf), result: call.type }, this.context);
    } catch (error) {
      throw located(error, call.position);
    }
  }
}
