import { type Exact, multiply, powerOfTen } from "../../data/exact.js";
import { BOOLEAN, isExactNumeric, isText, sameType, scaleOf, type SqlType, storageOf } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import type { Call, Expr, Literal } from "../expr.js";
import { valueOf } from "../literal.js";
import type { ExprCompiler } from "./compiler.js";
import { testPerEntry } from "./fast-paths/dictionary.js";
import { type Operand, strictResult } from "./operand.js";
import { shortCircuit } from "./short-circuit.js";

/** Up to this many candidates, comparing with each beats a lookup. */
const FEW_CANDIDATES = 8;

/** `x IN (…)`: an OR of equalities, with the literals of a long list gathered in a set. */
export function compileIn(call: Call, compiler: ExprCompiler): Operand {
  const { writer } = compiler;
  const [subjectExpr, ...candidates] = call.args;
  const compiled = compiler.compile(subjectExpr);
  const perEntry = testPerEntry(call, [compiled], compiler);
  if (perEntry !== undefined) return perEntry;

  const subject = compiled.span
    ? compiled
    : strictResult(writer, compiled.type, [compiled], compiled.value, compiled.range);
  const members = new Set<Value>();
  const tests: (() => Operand)[] = [];
  for (const candidate of candidates) {
    const member = candidates.length > FEW_CANDIDATES ? asMember(candidate, subject.type) : undefined;
    const equality: Call = { ...call, name: "=", args: [subjectExpr, candidate] };
    if (member !== undefined) members.add(member);
    else tests.push(() => compiler.apply(equality, [subject, compiler.compile(candidate)]));
  }
  if (members.size > 0) {
    tests.unshift(() =>
      strictResult(writer, BOOLEAN, [subject], `${writer.bind(members, "set")}.has(${subject.value})`),
    );
  }
  return shortCircuit(writer, true, tests);
}

/** The value of `type` that equals the candidate, if it is a literal and a `Set` compares it as SQL does. */
function asMember(candidate: Expr, type: SqlType): Value | undefined {
  if (candidate.kind !== "literal" || candidate.json === null) return undefined;
  if (isExactNumeric(type) && isExactNumeric(candidate.type)) return rescaled(candidate, scaleOf(type));
  if (isText(type) && isText(candidate.type)) return valueOf(candidate);
  const isNumber = storageOf(type) === "exact" || storageOf(type) === "floating";
  return isNumber && sameType(type, candidate.type) && !Number.isNaN(valueOf(candidate))
    ? valueOf(candidate)
    : undefined;
}

function rescaled(candidate: Literal, scale: number): Exact | undefined {
  const digits = scale - scaleOf(candidate.type);
  return digits < 0 ? undefined : multiply(valueOf(candidate) as Exact, powerOfTen(digits));
}
