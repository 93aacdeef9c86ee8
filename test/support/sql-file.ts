import { StatementBuffer } from "../../src/cli/statement-buffer.js";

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
  const buffer = new StatementBuffer();
  let firstLine = 0;
  let expectation: Expectation | undefined;
  const endStatement = (sql = buffer.take()) => steps.push({ line: firstLine, sql, expectations: [] });

  text.split(/\r?\n/).forEach((line, index) => {
    if (/^----( |$)/.test(line)) {
      // The statement may be malformed on purpose, and so never look complete.
      if (!buffer.isEmpty) endStatement();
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
    } else if (!buffer.isEmpty || !/^\s*(--|$)/.test(line)) {
      if (buffer.isEmpty) firstLine = index + 1;
      const sql = buffer.add(line);
      if (sql !== undefined) endStatement(sql);
    }
  });
  if (!buffer.isEmpty) endStatement();
  return steps;
}
