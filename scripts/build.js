// Bundles each entry point, because loading hundreds of small modules would slow every start and every new thread.
import { existsSync, rmSync } from "node:fs";
import { build } from "esbuild";

const entries = {
  index: "src/index.ts",
  cli: "src/cli/main.ts",
  "slot-thread": "src/runtime/tasks/slot-thread.ts",
  "generator-thread": "tpch/generator/generator-thread.ts",
};

rmSync("dist/chunks", { recursive: true, force: true });
await build({
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path))),
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20",
  logLevel: "warning",
});
