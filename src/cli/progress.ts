import { canShowStatus, clearStatus, elapsedSince, printNote, showStatus } from "./terminal.js";

const REDRAW_MS = 150;
const BAR_CELLS = 20;

/** In a log, there is a line for each such share of the work. */
const LOG_STEP = 0.25;

/** A bar on a terminal. Elsewhere, a few lines if `logged` is set, and otherwise nothing. */
export class Progress {
  private readonly startMs = performance.now();
  private readonly timer = canShowStatus ? setInterval(() => this.draw(), REDRAW_MS).unref() : undefined;
  private line: string | undefined;
  private loggedSteps = 0;

  constructor(private readonly logged: boolean) {}

  update(share: number, text: string): void {
    const filled = Math.floor(share * BAR_CELLS);
    this.line = `[${"#".repeat(filled).padEnd(BAR_CELLS, ".")}] ${text}`;
    const steps = Math.floor(share / LOG_STEP);
    if (!this.logged || steps <= this.loggedSteps || (canShowStatus && share < 1)) return;
    this.loggedSteps = steps;
    printNote(this.line);
  }

  stop(): void {
    clearInterval(this.timer);
    clearStatus();
  }

  private draw(): void {
    if (this.line !== undefined) showStatus(`${this.line}, ${elapsedSince(this.startMs)}`);
  }
}
