import { Writable } from "node:stream";

const WINDOW_BYTES = 2 ** 20;

/** A job process's standard output or error. Its task manager writes it, in order with the reports of the tasks. */
export class RelayedOutput extends Writable {
  private room = WINDOW_BYTES;
  private resume: (() => void) | undefined;

  constructor(private readonly send: (bytes: Uint8Array) => void) {
    super();
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.send(bytes);
    this.resume = done;
    this.makeRoom(-bytes.length);
  }

  makeRoom(bytes: number): void {
    this.room += bytes;
    if (this.room <= 0) return;
    const { resume } = this;
    this.resume = undefined;
    resume?.();
  }
}
