import type { WindowShape } from "../../../../sql/logical-plan.js";

/**
 * The arithmetic of windows whose bounds are known in advance. Time is cut into slices at every window's start and end,
 * so a row is in one slice, and a window is a run of slices. A window is known by its end.
 */
export class Slicing {
  /** Windows share their start, and each holds all of the one before. */
  readonly cumulates: boolean;
  private readonly sizeMs: number;
  private readonly stepMs: number;
  private readonly startOffsetMs: number;
  private readonly endOffsetMs: number;

  constructor(shape: Exclude<WindowShape, { kind: "session" }>) {
    this.cumulates = shape.kind === "cumulate";
    this.sizeMs = shape.sizeMs;
    this.stepMs = shape.kind === "hop" ? shape.slideMs : shape.kind === "cumulate" ? shape.stepMs : shape.sizeMs;
    this.startOffsetMs = shape.offsetMs;
    this.endOffsetMs = shape.offsetMs + shape.sizeMs;
  }

  sliceStart(time: number): number {
    return Math.max(floorTo(time, this.stepMs, this.startOffsetMs), floorTo(time, this.stepMs, this.endOffsetMs));
  }

  sliceEnd(time: number): number {
    return Math.min(floorTo(time, this.stepMs, this.startOffsetMs) + this.stepMs, this.endAfter(time));
  }

  /** The first end of a window that is after the time. */
  endAfter(time: number): number {
    return floorTo(time, this.stepMs, this.endOffsetMs) + this.stepMs;
  }

  startOf(end: number): number {
    return this.cumulates ? floorTo(end - 1, this.sizeMs, this.startOffsetMs) : end - this.sizeMs;
  }
}

function floorTo(time: number, period: number, offset: number): number {
  return Math.floor((time - offset) / period) * period + offset;
}
