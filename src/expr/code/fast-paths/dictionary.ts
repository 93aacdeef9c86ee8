import type { BytesColumn } from "../../../data/batch.js";
import { BOOLEAN } from "../../../data/types.js";
import type { Call, ColumnRef } from "../../expr.js";
import { columnOperand } from "../column-operand.js";
import type { ExprCompiler } from "../compiler.js";
import { FunctionWriter } from "../function-writer.js";
import { isTrue, strictResult } from "../operand.js";
import type { FastPath } from "./fast-path.js";

/** Tests dictionary-coded text against literals once per entry, and looks each row's answer up by its code. */
export const testPerEntry: FastPath = (call, [subject], compiler) => {
  const [, ...others] = call.args;
  const allLiterals = others.every((other) => other.kind === "literal" && other.json !== null);
  if (subject.coded === undefined || !allLiterals) return undefined;

  const { writer } = compiler;
  const known = new WeakMap<BytesColumn, Uint8Array>();
  let test: ((dictionary: BytesColumn) => Uint8Array) | undefined;
  const answersFor = (dictionary: BytesColumn): Uint8Array => {
    test ??= compileEntryTest(call, dictionary, compiler);
    if (!known.has(dictionary)) known.set(dictionary, test(dictionary));
    return known.get(dictionary)!;
  };
  const answers = writer.hoist(`${writer.bind(answersFor, "answersFor")}(${subject.coded.dictionary})`, "answers");
  return strictResult(writer, BOOLEAN, [subject], `(${answers}[${subject.coded.code}] !== 0)`);
};

function compileEntryTest(call: Call, sample: BytesColumn, outer: ExprCompiler): (entries: BytesColumn) => Uint8Array {
  const writer = new FunctionWriter();
  const compiler = outer.forFunction(writer);
  const entry: ColumnRef = { kind: "column", id: 0, name: "entry", type: call.args[0].type };
  compiler.define(entry.id, () => columnOperand(writer, "entries", sample, entry.type, "entry"));
  writer.line("const answers = new Uint8Array(entries.offsets.length - 1);");
  writer.block("for (let entry = 0; entry < answers.length; entry++)", () => {
    const answer = compiler.compile({ ...call, args: [entry, ...call.args.slice(1)] });
    writer.line(`if (${isTrue(answer)}) answers[entry] = 1;`);
  });
  writer.line("return answers;");
  return writer.compile("testEntries", ["entries"]);
}
