import { createInterface, type Interface } from "node:readline";
import { CONTINUATION, type Input, isReady, PROMPT } from "./input.js";

/** Reads lines from a pipe, a file, or a terminal on which nothing can be redrawn. */
export class PlainInput implements Input {
  private readonly reader: Interface = createInterface({ input: process.stdin, crlfDelay: Infinity });
  private readonly lines = this.reader[Symbol.asyncIterator]();

  /** The last statement may lack its semicolon. */
  async read(): Promise<string | null> {
    for (let text: string | null = null; ;) {
      if (process.stdin.isTTY) process.stderr.write(text === null ? PROMPT : CONTINUATION);
      const next = await this.lines.next();
      if (next.done) return text;
      text = text === null ? next.value : `${text}\n${next.value}`;
      if (isReady(text, next.value)) return text;
    }
  }

  close(): void {
    this.reader.close();
    // An open pipe would keep the process alive after `quit`.
    process.stdin.destroy();
  }
}
