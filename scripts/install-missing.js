// Lets `npm start` and `npm test` work on a fresh clone. It may import nothing that needs installing.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";

const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const names = Object.keys({ ...dependencies, ...devDependencies });
const { resolve } = createRequire(import.meta.url);
// As imports do, it also looks in the folders above this one, but not in the global ones.
const folders = resolve.paths("any").filter((folder) => resolve("../package.json").startsWith(dirname(folder)));
const isInstalled = (name) => folders.some((folder) => existsSync(`${folder}/${name}/package.json`));

if (!names.every(isInstalled)) {
  console.error("Installing dependencies");
  // During `npm install --global` of a git URL, npm passes its own flags on to this script.
  const command = "npm ci --include=dev --global=false --ignore-scripts --no-audit --no-fund";
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", process.stderr, process.stderr] });
  process.exitCode = status ?? 1;
}
