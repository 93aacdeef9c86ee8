import type { FunctionWriter } from "../../../expr/code/function-writer.js";

/** Searching must find at least so many rows per group to be worth the misses in the processor's cache. */
const MIN_FOUND_PER_GROUP = 0.2;
/** After so many groups it is tried again, in case the data has changed. */
const PAUSED_GROUPS = 4_000_000;

/**
 * Lets a partial aggregate stop searching for groups when its keys hardly repeat. Each new key then starts a group, even
 * if it has one already, and the final aggregate merges them.
 */
export class SearchPause {
  /** The searches that found a group, where generated code can raise it. */
  private readonly found = new Int32Array(1);
  /** Generated code reads this. */
  groupsLeft = 0;

  isOnCode(writer: FunctionWriter): string {
    return `${writer.hoistInteger(`${writer.bind(this, "pause")}.groupsLeft`, "paused")} > 0`;
  }

  countFoundCode(writer: FunctionWriter): string {
    return `${writer.bind(this.found, "found")}[0]++;`;
  }

  /** Only as a full table is emptied, since groups made during a pause could not be found afterwards. */
  review(groups: number, wereSearched: boolean): void {
    if (this.groupsLeft > 0) this.groupsLeft -= groups;
    else if (wereSearched && this.found[0] >>> 0 < MIN_FOUND_PER_GROUP * groups) this.groupsLeft = PAUSED_GROUPS;
    this.found[0] = 0;
  }
}
