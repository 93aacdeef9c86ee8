import { execFileSync } from "node:child_process";

/** Threads and the command line load from dist/, which must not be older than the code under test. */
export function setup() {
  execFileSync(process.execPath, ["scripts/build.js", "--bench"], { stdio: "inherit" });
}
