// The kernels that move many short runs of bytes. src/data/copy-bench.ts declares them to the engine.
export { encodeRows, foldRows } from "./copies/encode";
export { gatherTexts } from "./copies/gather";
