import { canShowStatus, clearStatus, elapsedSince, printNote, showStatus, statusHeight } from "./terminal.js";

const REDRAW_MS = 150;
const BAR_CELLS = 20;

/** In a log, there is a line for each such share of a batch's work. */
const LOG_STEP = 0.25;

/** And a line this often for a stream, if its figures have changed. */
const LOG_STREAM_MS = 10_000;

/** A status on a terminal. Elsewhere, a few lines for a stream or if `logged` is set, and otherwise nothing. */
export class Progress {
  private readonly startMs = performance.now();
  private timer = canShowStatus ? setInterval(() => this.draw(), REDRAW_MS).unref() : undefined;
  private line: string | undefined;
  private loggedSteps = 0;
  private loggedLine: string | undefined;
  private above: (height: number) => string[] = () => [];

  constructor(private readonly logged: boolean) {}

  update(share: number, text: string): void {
    const filled = Math.floor(share * BAR_CELLS);
    const bar = canShowStatus
      ? "█".repeat(filled).padEnd(BAR_CELLS, "░")
      : `[${"#".repeat(filled).padEnd(BAR_CELLS, ".")}]`;
    this.line = `${bar} ${text}`;
    const steps = Math.floor(share / LOG_STEP);
    if (!this.logged || steps <= this.loggedSteps || (canShowStatus && share < 1)) return;
    this.loggedSteps = steps;
    printNote(this.line);
  }

  updateStream(text: string): void {
    this.line = text;
    this.timer ??= setInterval(() => this.log(), LOG_STREAM_MS).unref();
  }

  /** Adds at most `height` lines above the status. */
  showAbove(lines: (height: number) => string[]): void {
    this.above = lines;
    this.line ??= "Starting";
  }

  stop(): void {
    clearInterval(this.timer);
    clearStatus();
  }

  private log(): void {
    if (this.line !== this.loggedLine) printNote(`${this.line}, ${elapsedSince(this.startMs)}`);
    this.loggedLine = this.line;
  }

  private draw(): void {
    if (this.line === undefined) return;
    showStatus([...this.above(statusHeight() - 1), `${this.line}, ${elapsedSince(this.startMs)}`]);
  }
}
