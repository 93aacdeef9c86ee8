// Runs the scripts that it is sent on one connection, and says what each used. Starting and compiling count.
import { CancelledError, connect } from "../../src/index.js";
import type { ScriptRequest, ScriptUsage } from "./engines.js";

let stopping = new AbortController();
const connecting = connect({ onNotice() {} });
let spentSeconds = 0;

async function run(script: string): Promise<void> {
  const { signal } = (stopping = new AbortController());
  const db = await connecting;
  const startMs = performance.now();
  await db.execute(script, { signal }).catch((error: unknown) => {
    if (!(error instanceof CancelledError)) throw error;
  });
  const seconds = (performance.now() - startMs) / 1000;
  const { userCPUTime, systemCPUTime } = process.resourceUsage();
  const usage: ScriptUsage = { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6 - spentSeconds };
  spentSeconds += usage.cpuSeconds;
  process.send!(usage);
}

process.on("message", (request: ScriptRequest) => {
  if (request.kind === "run") void run(request.script);
  else if (request.kind === "stop") stopping.abort();
  else void connecting.then((db) => db.close()).then(() => process.disconnect());
});
