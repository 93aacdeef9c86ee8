// Bundles each entry point, because loading hundreds of small modules would slow every start and every new thread.
import { rmSync } from "node:fs";
import { build } from "esbuild";
import { buildKernels } from "./build-kernels.js";
import { buildWeb } from "./build-web.js";
import { keepTogether } from "./keep-together.js";

const product = { index: "src/index.ts", cli: "src/cli/main.ts" };
const threads = {
  "slot-thread": "src/runtime/tasks/slot-thread.ts",
  "generator-thread": "tpch/generator/generator-thread.ts",
  "declaration-process": "src/client/functions/declaration-process.ts",
  "policy-thread": "src/runtime/autoscaler/policy-thread.ts",
};

/** Bundled apart from the threads, whose shared code would otherwise be cut into more chunks. */
const jobProcess = { "job-process": "src/runtime/cluster/isolation/job-process-main.ts" };

const benchmarks = {
  main: "bench/main.ts",
  "engine-process": "bench/engine-process.ts",
  "nexmark-process": "bench/nexmark/weir-process.ts",
  "heap-probe": "bench/soak/heap-probe.ts",
  "script-process": "bench/streams/script-process.ts",
};

await buildKernels();
await buildWeb();
rmSync("dist/chunks", { recursive: true, force: true });
await bundle(product, "dist", [keepTogether("src/client/session.ts", "src/cli/run.ts")]);
await bundle(threads, "dist", [keepTogether("src/runtime/tasks/slot.ts", "src/runtime/operators/chain.ts")]);
await bundle(jobProcess, "dist", []);
if (process.argv.includes("--bench")) {
  rmSync("dist/bench/chunks", { recursive: true, force: true });
  await bundle(benchmarks, "dist/bench", []);
}

async function bundle(entryPoints, outdir, plugins) {
  await build({
    entryPoints,
    outdir,
    plugins,
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    // Parsing is the largest part of a start. Names stay, and lines stay short, for stack traces and profiles.
    minifyWhitespace: true,
    lineLimit: 200,
    logLevel: "warning",
  });
}
