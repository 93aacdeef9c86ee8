import { isComplete } from "../../src/sql/parser/script.js";

export interface Step {
  readonly line: number;
  readonly sql: string;
  readonly expectations: Expectation[];
}

export interface Expectation {
  /** What follows the dashes. */
  readonly words: readonly string[];
  readonly lines: string[];
}

const WORDS = ["ordered", "types", "error", "warning"];

/** Splits a `.test.sql` file, whose format test/README.md describes. */
export function parseSqlFile(text: string): Step[] {
  const steps: Step[] = [];
  const lines: string[] = [];
  let firstLine = 0;
  let expectation: Expectation | undefined;
  const endStatement = () => steps.push({ line: firstLine, sql: lines.splice(0).join("\n"), expectations: [] });

  text.split(/\r?\n/).forEach((line, index) => {
    if (/^----( |$)/.test(line)) {
      // The statement may be malformed on purpose, and so never look complete.
      if (lines.length > 0) endStatement();
      const words = line
        .slice(4)
        .split(/[\s,]+/)
        .filter(Boolean);
      if (steps.length === 0 || words.some((word) => !WORDS.includes(word))) {
        throw new Error(`Line ${index + 1} must follow a statement, and may only name: ${WORDS.join(", ")}`);
      }
      steps.at(-1)!.expectations.push((expectation = { words, lines: [] }));
    } else if (expectation !== undefined) {
      if (line.trim() === "") expectation = undefined;
      else expectation.lines.push(line.trimEnd());
    } else if (lines.length > 0 || !/^\s*(--|$)/.test(line)) {
      if (lines.length === 0) firstLine = index + 1;
      lines.push(line);
      if (isComplete(lines.join("\n"))) endStatement();
    }
  });
  if (lines.length > 0) endStatement();
  return steps;
}
