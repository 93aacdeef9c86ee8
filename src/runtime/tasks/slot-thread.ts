// The entry point of every slot's thread.
import { loadConnector } from "../../connectors/registry.js";
import { createChain } from "../operators/chain.js";
import type * as StreamOperators from "../operators/stream/stream-chain.js";
import { serveSlot } from "./slot.js";

const loadStreamOperators = (): Promise<typeof StreamOperators> => import("../operators/stream/stream-chain.js");

serveSlot({
  loadConnector,
  createChain,
  loadStreamOperators,
  createStreamChain: async (...args) => (await loadStreamOperators()).createStreamChain(...args),
});
