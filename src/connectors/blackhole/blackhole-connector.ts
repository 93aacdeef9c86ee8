import type { Connector } from "../connector.js";
import type { StreamConnector } from "../stream-connector.js";
import { NOTHING_TO_COMMIT } from "../stream-support.js";

const nothing = (): Promise<void> => Promise.resolve();

/** Discards every row. */
export const connector: Connector & StreamConnector = {
  sink: () => Promise.resolve({ connector: "blackhole", spec: null, commit: nothing, cleanUp: nothing }),
  write: () => Promise.resolve({ write: () => undefined, prepare: nothing, abort: () => undefined }),
  streamSink: () =>
    Promise.resolve({
      connector: "blackhole",
      spec: null,
      accepts: "retract",
      guarantee: "none",
      ...NOTHING_TO_COMMIT,
    }),
  writeStream: () => Promise.resolve({ write: () => undefined, prepare: () => Promise.resolve(null), close: nothing }),
};
