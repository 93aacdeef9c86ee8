/** The operators that evaluate only some of their arguments, so that a guard can protect what follows it. */
import type { SqlType } from "../../data/types.js";
import type { Call, Expr } from "../expr.js";
import type { ExprCompiler } from "./compiler.js";
import type { FunctionWriter } from "./function-writer.js";
import { compileIn } from "./membership.js";
import { fillerOf, isTrue, NEVER, type Operand, operand } from "./operand.js";
import { shortCircuit } from "./short-circuit.js";

export const controlFlow = new Map<string, (call: Call, compiler: ExprCompiler) => Operand>([
  ["AND", (call, compiler) => shortCircuit(compiler.writer, false, lazily(call.args, compiler))],
  ["OR", (call, compiler) => shortCircuit(compiler.writer, true, lazily(call.args, compiler))],
  ["IN", compileIn],
  ["CASE", compileCase],
  ["IF", compileCase],
  ["COALESCE", compileCoalesce],
  ["IFNULL", compileCoalesce],
]);

function lazily(args: readonly Expr[], compiler: ExprCompiler): (() => Operand)[] {
  return args.map((arg) => () => compiler.compile(arg));
}

function compileCase({ args, type }: Call, compiler: ExprCompiler): Operand {
  const { writer } = compiler;
  return chooseAmong(writer, type, (choose) => {
    for (let when = 0; when + 1 < args.length; when += 2) {
      writer.block(`if (${isTrue(compiler.compile(args[when]))})`, () => choose(compiler.compile(args[when + 1])));
    }
    choose(compiler.compile(args[args.length - 1]));
  });
}

function compileCoalesce({ args, type }: Call, compiler: ExprCompiler): Operand {
  const { writer } = compiler;
  return chooseAmong(writer, type, (choose) => {
    for (const arg of args.slice(0, -1)) {
      const candidate = compiler.compile(arg);
      writer.block(`if (!${candidate.isNull})`, () => choose({ ...candidate, isNull: NEVER }));
    }
    choose(compiler.compile(args[args.length - 1]));
  });
}

/** The first operand that the code of `write` reaches and passes to `choose`. */
function chooseAmong(
  writer: FunctionWriter,
  type: SqlType,
  write: (choose: (chosen: Operand) => void) => void,
): Operand {
  const value = writer.variable(fillerOf(type));
  const isNull = writer.variable("false", "isNull");
  let nullable = false;
  let [min, max] = [Infinity, -Infinity];
  writer.escapable((leave) =>
    write((chosen) => {
      nullable ||= chosen.isNull !== NEVER;
      [min, max] = [Math.min(min, chosen.range[0]), Math.max(max, chosen.range[1])];
      if (chosen.isNull !== NEVER) writer.line(`if (${chosen.isNull}) ${isNull} = true; else`);
      writer.line(`${value} = ${chosen.value}; ${leave}`);
    }),
  );
  return operand(type, nullable ? isNull : NEVER, value, [min, max]);
}
