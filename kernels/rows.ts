// The kernels that filter rows. src/data/workbench.ts declares them to the engine.
export { markHolders } from "./rows/search";
export { countRows, keepHashed, keepLess, keepMembers, keepRange, listRows } from "./rows/sieve";
