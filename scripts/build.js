// Bundles each entry point, because loading hundreds of small modules would slow every start and every new thread.
import { rmSync } from "node:fs";
import { build } from "esbuild";
import { buildKernels } from "./build-kernels.js";

const product = {
  index: "src/index.ts",
  cli: "src/cli/main.ts",
  "slot-thread": "src/runtime/tasks/slot-thread.ts",
  "generator-thread": "tpch/generator/generator-thread.ts",
  "policy-thread": "src/runtime/autoscaler/policy-thread.ts",
};

const benchmarks = {
  main: "bench/main.ts",
  "engine-process": "bench/engine-process.ts",
  "nexmark-process": "bench/nexmark/weir-process.ts",
  "script-process": "bench/streams/script-process.ts",
};

await buildKernels();
await bundle(product, "dist");
if (process.argv.includes("--bench")) await bundle(benchmarks, "dist/bench");

async function bundle(entryPoints, outdir) {
  rmSync(`${outdir}/chunks`, { recursive: true, force: true });
  await build({
    entryPoints,
    outdir,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    logLevel: "warning",
  });
}
