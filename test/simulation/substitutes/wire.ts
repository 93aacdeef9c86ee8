export { HEADER_BYTES, inSharedMemory, MAX_FRAME_BYTES } from "../../../src/runtime/cluster/transport/wire.js";

/** Messages cross the simulated network as they are. Only a heartbeat is bytes. */
export function encodeMessage(message: unknown): unknown[] {
  return [message];
}

export class MessageReader {
  read(chunk: unknown): unknown[] {
    return chunk instanceof Uint8Array ? [] : [chunk];
  }
}
