// What a JVM uses, from Linux's /proc.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { run } from "../scripts/services.js";
import { cpuSecondsIn } from "./cpu-time.js";

/** The threads that compile must stay, so that their time can be told from the rest. */
export const MEASURED_JVM_FLAGS = ["-XX:-UseDynamicNumberOfCompilerThreads"];

/**
 * The CPU time and peak resident memory of a JVM during `work`. The heap is collected first, which returns what earlier
 * jobs left. Compiling is not counted: each job's generated classes need it again, and a long job would not notice.
 */
export async function jvmUsage(
  pid: number,
  work: () => Promise<unknown>,
): Promise<{ cpuSeconds: number; peakBytes: number }> {
  await run("jcmd", [`${pid}`, "GC.run"]);
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  const before = workSeconds(pid);
  await work();
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]);
  return { cpuSeconds: workSeconds(pid) - before, peakBytes: 1024 * peakKb };
}

function workSeconds(pid: number): number {
  const compilers = readdirSync(`/proc/${pid}/task`)
    .map((thread) => statOf(`/proc/${pid}/task/${thread}`))
    .filter((stat) => /\(C[12] Compiler/.test(stat));
  return compilers.reduce((seconds, stat) => seconds - cpuSecondsIn(stat), cpuSecondsIn(statOf(`/proc/${pid}`)));
}

function statOf(folder: string): string {
  try {
    return readFileSync(`${folder}/stat`, "utf8");
  } catch {
    // The thread has ended since it was listed.
    return "";
  }
}
