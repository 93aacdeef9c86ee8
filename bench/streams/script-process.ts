// Runs one script in a process of its own, and says what that used. Starting and compiling count.
import { CancelledError, connect } from "../../src/index.js";
import type { ScriptUsage } from "./engines.js";

const stopping = new AbortController();
process.once("message", () => stopping.abort());
const db = await connect({ onNotice() {} });
const startMs = performance.now();
await db.execute(process.argv[2], { signal: stopping.signal }).catch((error: unknown) => {
  if (!(error instanceof CancelledError)) throw error;
});
const seconds = (performance.now() - startMs) / 1000;
await db.close();
const { userCPUTime, systemCPUTime } = process.resourceUsage();
const usage: ScriptUsage = { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 };
process.send!(usage, () => process.disconnect());
