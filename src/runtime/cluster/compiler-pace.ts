/**
 * V8 optimises a function once it has run so many bytes of its code. Over a series of short queries, that comes to
 * include the planner and, once in each slot, the code generator. Compiling those takes far more time than it saves, and
 * takes it from the slots' cores. Loops over rows spend even a much larger budget within milliseconds.
 *
 * The budget is the same for the whole process, so it is only raised while batch jobs follow one another.
 */
import { setFlagsFromString } from "node:v8";

const FLAG = "--interrupt-budget";
const USUAL_BUDGET = 67_584;
const RAISED_BUDGET = 1_000_000;
const SERIES_GAP_MS = 10_000;

/** Only Node 20's V8 has this flag, and a user's own setting of it stands. */
const MAY_SET = process.versions.v8.startsWith("11.3.") && !process.execArgv.some((flag) => flag.startsWith(FLAG));

let isRaised = false;
let seriesTimer: NodeJS.Timeout | undefined;

export function noteBatchJob(): void {
  setRaised(seriesTimer !== undefined);
  clearTimeout(seriesTimer);
  seriesTimer = setTimeout(endSeries, SERIES_GAP_MS).unref();
}

/** While any flag differs, V8 refuses Node's own precompiled code, and a thread takes twice as long to start. */
export function noteThreadStart(): void {
  setRaised(false);
}

function endSeries(): void {
  seriesTimer = undefined;
  setRaised(false);
}

function setRaised(wanted: boolean): void {
  if (MAY_SET && wanted !== isRaised) setFlagsFromString(`${FLAG}=${wanted ? RAISED_BUDGET : USUAL_BUDGET}`);
  isRaised = wanted;
}
