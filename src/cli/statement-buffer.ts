import { isComplete } from "../sql/parser/script.js";

/** Collects lines until they leave no statement, quote or comment open. */
export class StatementBuffer {
  private lines: string[] = [];

  get isEmpty(): boolean {
    return this.lines.length === 0;
  }

  /** Returns the collected text if this line completes it. */
  add(line: string): string | undefined {
    // Looking only at lines that can end something keeps a long paste from being scanned once per line.
    const mayEnd = this.isEmpty || line.includes(";") || line.includes("*/");
    this.lines.push(line);
    return mayEnd && isComplete(this.lines.join("\n")) ? this.take() : undefined;
  }

  take(): string {
    return this.lines.splice(0).join("\n");
  }
}
