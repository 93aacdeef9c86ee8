import type { Connector } from "../connector.js";

const nothing = (): Promise<void> => Promise.resolve();

/** Discards every row. */
export const connector: Connector = {
  sink: () => Promise.resolve({ connector: "blackhole", spec: null, commit: nothing, cleanUp: nothing }),
  write: () => Promise.resolve({ write: () => undefined, prepare: nothing, abort: () => undefined }),
};
