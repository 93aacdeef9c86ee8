// The entry point of every slot's thread.
import { loadConnector } from "../../connectors/registry.js";
import { createChain } from "../operators/chain.js";
import { serveSlot } from "./slot.js";

serveSlot({
  loadConnector,
  createChain,
  async createStreamChain(vertex, context) {
    const { createStreamChain } = await import("../operators/stream/stream-chain.js");
    return createStreamChain(vertex, context);
  },
});
