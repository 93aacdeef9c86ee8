// Bundles the production job manager with the simulated world in place of time, chance, the network and the disk.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const root = join(import.meta.dirname, "../..");
const substitutes = join(import.meta.dirname, "substitutes");

/** By the end of what a production file imports. */
const SUBSTITUTES = {
  "node:crypto": "crypto.ts",
  "node:timers/promises": "timers.ts",
  "/local-storage.js": "local-storage.ts",
  "/result-directory.js": "result-directory.ts",
  "/scheduler/scheduler.js": "scheduler.ts",
  "/wire.js": "wire.ts",
};

const substitution = {
  name: "substitution",
  setup(bundler) {
    bundler.onResolve({ filter: /\/s3-storage\.js$/ }, ({ path }) => ({ path, external: true }));
    for (const [ending, file] of Object.entries(SUBSTITUTES)) {
      bundler.onResolve({ filter: new RegExp(`${ending}$`) }, ({ importer }) =>
        importer.startsWith(join(root, "src")) ? { path: join(substitutes, file) } : undefined,
      );
    }
  },
};

function planting({ file, correct, wrong }) {
  const parts = readFileSync(join(root, file), "utf8").split(correct);
  if (parts.length !== 2) throw new Error(`${file} must have '${correct}' once, but has it ${parts.length - 1} times.`);
  const load = ({ path }) => (path === join(root, file) ? { contents: parts.join(wrong), loader: "ts" } : undefined);
  return { name: "planting", setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, load) };
}

/** Gives the exports of `simulate.ts`. */
export async function loadSimulation(bug) {
  const outfile = join(root, `dist/simulation-${process.pid}.js`);
  await build({
    entryPoints: [join(import.meta.dirname, "simulate.ts")],
    outfile,
    inject: [join(substitutes, "globals.ts")],
    plugins: bug === undefined ? [substitution] : [substitution, planting(bug)],
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    logLevel: "warning",
  });
  return import(pathToFileURL(outfile)).finally(() => rmSync(outfile));
}
