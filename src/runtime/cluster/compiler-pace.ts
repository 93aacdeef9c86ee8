/**
 * V8 optimises a function once it has run so many bytes of its code. Over a series of short queries, that comes to
 * include the planner and, once in each slot, the code generator. Compiling those takes far more time than it saves, and
 * takes it from the slots' cores. Loops over rows spend even a much larger budget within milliseconds.
 *
 * The budget is the same for the whole process, so it is only raised while batch jobs follow one another.
 *
 * A stream has the same trouble with the code that runs once for each batch. While one runs, a function must spend its
 * budget more often before it is optimised. Unlike a larger budget, that does not keep it in the interpreter for longer.
 */
import { setFlagsFromString } from "node:v8";

const FLAG = "--interrupt-budget";
const USUAL_BUDGET = 67_584;
const RAISED_BUDGET = 1_000_000;
const TICKS_FLAG = "--ticks-before-optimization";
const USUAL_TICKS = 3;
const RAISED_TICKS = 16;
const SERIES_GAP_MS = 10_000;

/** Only Node 20's V8 has these flags, and a user's own setting of one stands. */
const MAY_SET =
  process.versions.v8.startsWith("11.3.") &&
  !process.execArgv.some((flag) => flag.startsWith(FLAG) || flag.startsWith(TICKS_FLAG));

let isRaised = false;
let areTicksRaised = false;
let seriesTimer: NodeJS.Timeout | undefined;

export function noteBatchJob(): void {
  setRaised(seriesTimer !== undefined);
  clearTimeout(seriesTimer);
  seriesTimer = setTimeout(endSeries, SERIES_GAP_MS).unref();
}

export function noteStreams(areRunning: boolean): void {
  if (MAY_SET && areRunning !== areTicksRaised) {
    setFlagsFromString(`${TICKS_FLAG}=${areRunning ? RAISED_TICKS : USUAL_TICKS}`);
  }
  areTicksRaised = areRunning;
}

/** While any flag differs, V8 refuses Node's own precompiled code, and a thread takes twice as long to start. */
export function noteThreadStart(): void {
  setRaised(false);
  noteStreams(false);
}

function endSeries(): void {
  seriesTimer = undefined;
  setRaised(false);
}

function setRaised(wanted: boolean): void {
  if (MAY_SET && wanted !== isRaised) setFlagsFromString(`${FLAG}=${wanted ? RAISED_BUDGET : USUAL_BUDGET}`);
  isRaised = wanted;
}
