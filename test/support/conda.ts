import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheRoot } from "../../tpch/cache.js";

const ROOT = join(cacheRoot(), "conda");

/**
 * The folder that holds these conda-forge packages, which are installed on first use. Without micromamba it warns and
 * gives `null`, so that the tests are skipped; in CI it throws.
 */
export function condaEnvironment(packages: string[], flags: string[] = []) {
  const prefix = join(ROOT, packages.join("+").replace(/[^\w.+-]/g, "-"));
  const marker = join(prefix, ".complete");
  if (existsSync(marker)) return prefix;
  if (spawnSync("micromamba", ["--version"]).status !== 0) {
    const problem = `micromamba is needed to install ${packages.join(", ")}`;
    if (process.env.CI) throw new Error(`${problem}.`);
    console.warn(`SKIPPED: ${problem}.`);
    return null;
  }
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(ROOT, { recursive: true });
  const channel = ["--override-channels", "-c", "conda-forge"];
  execFileSync("micromamba", ["create", "-q", "-y", "-p", prefix, ...channel, ...flags, ...packages], {
    stdio: "pipe",
  });
  writeFileSync(marker, "");
  return prefix;
}
