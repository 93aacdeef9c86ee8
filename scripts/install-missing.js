// Lets `npm start` and `npm test` work on a fresh clone. It may import nothing that needs installing.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const { dependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const names = Object.keys({ ...dependencies, ...devDependencies });

if (names.some((name) => !existsSync(`node_modules/${name}/package.json`))) {
  console.error("Installing dependencies");
  // During `npm install --global` of a git URL, npm passes its own flags on to this script.
  const command = "npm ci --include=dev --global=false --ignore-scripts --no-audit --no-fund";
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", process.stderr, process.stderr] });
  process.exitCode = status ?? 1;
}
