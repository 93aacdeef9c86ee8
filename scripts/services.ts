// What it takes to fetch and run the Java services that tests and benchmarks use.
import { type ChildProcess, execFile, spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";

export const run = promisify(execFile);

export function hasJava17(): boolean {
  const java = spawnSync("java", ["-version"], { encoding: "utf8" });
  return Number(/version "(\d+)/.exec(java.stderr ?? "")?.[1]) >= 17;
}

export function hasProgram(name: string): boolean {
  return spawnSync(`${name} --version`, { shell: true }).status === 0;
}

/** Runs a goal of Maven's dependency plugin, which leaves its jars in the folder. */
export async function fetchJars(what: string, folder: string, goal: string, flags: readonly string[]): Promise<void> {
  const plugin = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1";
  const args = ["--quiet", "--batch-mode", "-DoutputDirectory=.", ...flags, `${plugin}:${goal}`];
  await run("mvn", args, { cwd: folder, shell: process.platform === "win32" }).catch(
    (error: Error & { stdout?: string }) => {
      throw new Error(`Maven could not fetch ${what}:\n${error.stdout || error.message}`);
    },
  );
}

/** A folder that is filled once, and appears whole or not at all however many processes want it. */
export async function filledOnce(folder: string, fill: (draft: string) => Promise<unknown>): Promise<string> {
  if (existsSync(folder)) return folder;
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}-draft-`);
  try {
    await fill(draft);
    await rename(draft, folder);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

const WATCHDOG = `process.stdin.on("close", () => process.kill(Number(process.argv[1]), "SIGKILL")).resume()`;

/** Has the child killed when this process ends, even by SIGKILL, which closes the input of a watchdog. */
export function endWithThisProcess(child: ChildProcess): void {
  const watchdog = spawn(process.execPath, ["-e", WATCHDOG, `${child.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  child.once("close", () => watchdog.kill("SIGKILL"));
}
