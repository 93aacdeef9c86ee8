import type { Session } from "../../src/client/session.js";
import { WeirError } from "../../src/common/errors.js";
import { type Answer, runSql } from "./sessions.js";
import type { Expectation, Step } from "./sql-file.js";

/** Runs one statement of a `.test.sql` file, and says what went against its expectations. */
export async function checkStep(session: Session, { sql, expectations }: Step): Promise<string[]> {
  const expectedError = expectations.find(({ words }) => words.includes("error"));
  let answer: Answer;
  try {
    answer = await runSql(session, sql);
  } catch (error) {
    if (!(error instanceof WeirError)) return [`crashed: ${(error as Error).stack}`];
    if (expectedError === undefined) return [`failed: ${error.message}`];
    // The excerpt repeats the statement, in which the expected words could be found by accident.
    return missingParts(expectedError, error.message.replace(/\n.*\n +\| *\^$/, ""), "error");
  }
  if (expectedError !== undefined) return [`should have failed, but gave:\n${lines(answer.rows).join("\n")}`];
  return expectations.flatMap((expectation) =>
    expectation.words.includes("warning")
      ? missingParts(expectation, answer.warnings.join("\n"), "warning")
      : wrongRows(expectation, answer),
  );
}

function missingParts({ lines: parts }: Expectation, message: string, what: string): string[] {
  if (parts.length === 0) return [`the expected ${what} needs some words of its message`];
  return parts.filter((part) => !message.includes(part)).map((part) => `no "${part}" in the ${what}: ${message}`);
}

function wrongRows({ words, lines: written }: Expectation, answer: Answer): string[] {
  const header = words.includes("types") ? [answer.types] : [];
  const arrange = (all: string[]) =>
    (words.includes("ordered") ? all : [...all.slice(0, header.length), ...all.slice(header.length).sort()]).join("\n");
  const [expected, actual] = [arrange(written), arrange(lines([...header, ...answer.rows]))];
  return expected === actual ? [] : [`expected:\n${expected}\nbut got:\n${actual}`];
}

/** A blank line would end the expected rows, so it is written as `(empty)`. */
function lines(rows: string[][]): string[] {
  return rows.flatMap((row) => row.join(" | ").trimEnd().split("\n")).map((line) => line.trimEnd() || "(empty)");
}
