import { MAX_SAFE } from "../../../data/exact.js";
import { isExactNumeric, isFloating, scaleOf } from "../../../data/types.js";
import type { Call } from "../../expr.js";
import type { ExprCompiler } from "../compiler.js";
import {
  anyNull,
  intersection,
  isSafe,
  NEVER,
  type Operand,
  operand,
  type Range,
  rangeOfType,
  SAFE_RANGE,
  strictResult,
  within,
} from "../operand.js";
import type { FastPath } from "./fast-path.js";

/** The greatest power of ten that is a safe integer. */
const MAX_SAFE_DIGITS = 15;

/** Integer and decimal `+`, `-` and `*` in double arithmetic: bare where the ranges prove it exact, else checked. */
export const exactArithmetic: FastPath = (call, args, compiler) => {
  if (args.length !== 2 || ![call, ...args].every(({ type }) => isExactNumeric(type))) return undefined;
  const scale = scaleOf(call.type);
  const shifts = args.map((arg) => (call.name === "*" ? 0 : scale - scaleOf(arg.type)));
  const rounds = call.name === "*" && scale !== scaleOf(args[0].type) + scaleOf(args[1].type);
  if (rounds || shifts.some((digits) => digits < 0 || digits > MAX_SAFE_DIGITS)) return undefined;

  const terms = args.map((arg, index) => shifted(arg, shifts[index]));
  const range = combine(call.name, terms[0].range, terms[1].range);
  if (terms.every(isSafe) && within(range, intersection(SAFE_RANGE, rangeOfType(call.type)))) {
    return strictResult(compiler.writer, call.type, args, formula(call.name, terms), range);
  }
  return checked(call, args, shifts, range, compiler);
};

export const floatingArithmetic: FastPath = (call, args, { writer }) => {
  if (args.length !== 2 || ![call, ...args].every(({ type }) => isFloating(type))) return undefined;
  const value = `(${args[0].value} ${call.name} ${args[1].value})`;
  return strictResult(writer, call.type, args, call.type.kind === "FLOAT" ? `Math.fround${value}` : value);
};

/** The operand times 10^digits. The code is exact only if the resulting range is safe. */
export function shifted(arg: Operand, digits: number): Operand {
  if (digits === 0) return arg;
  const factor = 10 ** digits;
  return { ...arg, value: `(${arg.value} * ${factor})`, range: [arg.range[0] * factor, arg.range[1] * factor] };
}

/** Tries double arithmetic, and leaves a row whose numbers turn out too large to the plain implementation. */
function checked(
  call: Call,
  args: readonly Operand[],
  shifts: number[],
  range: Range,
  compiler: ExprCompiler,
): Operand {
  const { writer } = compiler;
  const typeRange = rangeOfType(call.type);
  // Bounds this large are rounded, hence the margin.
  const fits = within([2 * range[0], 2 * range[1]], typeRange);
  const mayBeNull = anyNull(args) !== NEVER || (!fits && call.type.kind === "DECIMAL");
  const isNull = writer.variable(anyNull(args), "isNull");
  const result = writer.variable("0");
  writer.block(`if (!${isNull})`, () => {
    const inputs = args.map((arg) => ({ ...arg, value: writer.constant(arg.value) }));
    const terms = inputs.map((input, index) => shifted(input, shifts[index]));
    const [min, max] = intersection(SAFE_RANGE, typeRange);
    const guards = [
      ...inputs.filter((input) => !isSafe(input)).map(({ value }) => `typeof ${value} === "number"`),
      ...terms
        .filter((term, index) => shifts[index] > 0 && !isSafe(term))
        .map(({ value }) => `Math.abs${value} <= ${MAX_SAFE}`),
      `(${result} = ${formula(call.name, terms)}) >= ${min}`,
      `${result} <= ${max}`,
    ];
    writer.block(`if (!(${guards.join(" && ")}))`, () => {
      const values = inputs.map((input) => input.value);
      writer.line(compiler.plainCall(call, values, result));
      writer.line(`if (${result} === null) { ${isNull} = true; ${result} = 0; }`);
    });
  });
  return operand(call.type, mayBeNull ? isNull : NEVER, result, fits ? range : typeRange);
}

function formula(operator: string, [left, right]: readonly Operand[]): string {
  // Adding zero turns the -0 of `0 * -1` into 0.
  return `(${left.value} ${operator} ${right.value}${operator === "*" ? " + 0" : ""})`;
}

function combine(operator: string, [aMin, aMax]: Range, [bMin, bMax]: Range): Range {
  if (operator === "+") return [aMin + bMin, aMax + bMax];
  if (operator === "-") return [aMin - bMax, aMax - bMin];
  const corners = [aMin * bMin, aMin * bMax, aMax * bMin, aMax * bMax];
  return [Math.min(...corners), Math.max(...corners)];
}
