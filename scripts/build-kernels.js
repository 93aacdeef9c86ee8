// Compiles each kernels/NAME.ts to dist/kernels/NAME.wasm. That takes seconds, so it is done only after a change.
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const FLAGS = ["--enable", "simd", "--importMemory", "--runtime", "stub", "--noAssert", "--use", "abort="];
/** Keeps the names of functions, for profiles. */
const NAMES = "--debug";
/** In Binaryen's nodes. A call costs more than most of the kernels' helpers, and V8 inlines none. */
const MAX_INLINED_SIZE = 320;

export async function buildKernels() {
  for (const name of readdirSync("kernels").filter((file) => file.endsWith(".ts"))) {
    const [entry, output] = [`kernels/${name}`, `dist/kernels/${name.replace(/ts$/, "wasm")}`];
    const sources = [...withImports(entry), "scripts/build-kernels.js"];
    if (sources.some((source) => modifiedMs(source) >= modifiedMs(output))) await compile(entry, output);
  }
}

function modifiedMs(path) {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function withImports(source, found = new Set()) {
  if (found.has(source)) return found;
  found.add(source);
  for (const [, path] of readFileSync(source, "utf8").matchAll(/from "(\.[^"]+)"/g)) {
    withImports(join(dirname(source), `${path}.ts`), found);
  }
  return found;
}

async function compile(entry, output) {
  const compiler = await import("assemblyscript/asc");
  const { error } = await compiler.main([entry, "--outFile", output, NAMES, ...FLAGS], {
    stderr: process.stderr,
    transforms: [Optimiser],
    writeFile(_, contents) {
      // Half a file would look up to date.
      mkdirSync(dirname(output), { recursive: true });
      writeFileSync(`${output}.${process.pid}`, contents);
      renameSync(`${output}.${process.pid}`, output);
    },
  });
  if (error) throw error;
}

/** Stands in for the compiler's -O3, whose limits on inlining cannot be set. */
class Optimiser {
  afterCompile(module) {
    this.binaryen.setOptimizeLevel(3);
    this.binaryen.setShrinkLevel(0);
    this.binaryen.setFlexibleInlineMaxSize(MAX_INLINED_SIZE);
    this.binaryen.setAllowInliningFunctionsWithLoops(true);
    module.optimize();
    module.optimize();
  }
}
