import { createInterface, type Interface } from "node:readline";
import { CONTINUATION, type Input, isReady, PROMPT } from "./input.js";

/** Reads lines from a pipe, a file, or a terminal on which nothing can be redrawn. */
export class PlainInput implements Input {
  private readonly reader: Interface = createInterface({
    input: process.stdin,
    output: process.stdin.isTTY ? process.stderr : undefined,
    historySize: 0,
    crlfDelay: Infinity,
  });
  private readonly lines = this.reader[Symbol.asyncIterator]();
  private isCancelled = false;
  private isClosed = false;

  /** `interrupt` says whether there was anything for Ctrl-C to interrupt. */
  constructor(interrupt: () => boolean) {
    this.reader.on("close", () => (this.isClosed = true));
    this.reader.on("SIGINT", () => {
      if (interrupt()) return;
      // Readline cannot clear a line on such a terminal, so the line is ended and then dropped.
      this.isCancelled = true;
      this.reader.write("^C");
      this.reader.write(null, { name: "return" });
    });
  }

  /** The last statement may lack its semicolon. */
  async read(): Promise<string | null> {
    for (let text: string | null = null; ;) {
      this.reader.setPrompt(text === null ? PROMPT : CONTINUATION);
      if (process.stdin.isTTY && !this.isClosed) this.reader.prompt();
      const next = await this.lines.next();
      if (next.done) return text;
      text = text === null ? next.value : `${text}\n${next.value}`;
      if (this.isCancelled) [text, this.isCancelled] = [null, false];
      else if (isReady(text, next.value)) return text;
    }
  }

  close(): void {
    this.reader.close();
    // An open pipe would keep the process alive after `quit`.
    process.stdin.destroy();
  }
}
