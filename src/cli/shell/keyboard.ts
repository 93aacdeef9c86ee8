import { emitKeypressEvents, type Key as NodeKey } from "node:readline";

export interface Key {
  /** Such as `left`, `ctrl-a` or `alt-b`. */
  readonly name: string;
  /** Set if the key stands for a character to insert. */
  readonly text?: string;
}

/** The terminal's keys. Those that are typed while a statement runs wait their turn, except for Ctrl-C. */
export class Keyboard {
  private waiting: Key[] = [];
  private isClosed = false;
  private lastSequence: string | undefined;
  private wake: (() => void) | undefined;

  /** `interrupt` says whether there was anything for Ctrl-C to interrupt. */
  constructor(private readonly interrupt: () => boolean) {
    emitKeypressEvents(process.stdin);
    process.stdin.setRawMode(true);
    process.stdin.on("keypress", (text: string | undefined, key: NodeKey) => this.receive(text, key));
    for (const event of ["end", "error"]) process.stdin.on(event, () => this.close());
  }

  /** True in the middle of a paste. */
  get hasMore(): boolean {
    return this.waiting.length > 0;
  }

  /** Gives `null` once the terminal has gone. */
  async next(): Promise<Key | null> {
    while (!this.hasMore && !this.isClosed) await new Promise<void>((resolve) => (this.wake = resolve));
    return this.waiting.shift() ?? null;
  }

  /** Returns when the user brings the process back. */
  suspend(): void {
    process.stdin.setRawMode(false);
    process.kill(process.pid, "SIGTSTP");
    process.stdin.setRawMode(true);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.waiting = [];
    process.stdin.setRawMode(false);
    process.stdin.destroy();
    this.wake?.();
  }

  private receive(text: string | undefined, { name = "", ctrl, meta, sequence }: NodeKey): void {
    const endsCrLf = sequence === "\n" && this.lastSequence === "\r";
    this.lastSequence = sequence;
    if (endsCrLf) return;
    if (ctrl && name === "c" && this.interrupt()) this.waiting = [];
    else if (ctrl || meta) this.waiting.push({ name: `${ctrl ? "ctrl" : "alt"}-${name}` });
    else this.waiting.push({ name, text: text === undefined || /\p{Cc}/u.test(text) ? undefined : text });
    this.wake?.();
  }
}
