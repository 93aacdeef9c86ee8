/** A scan's handle for a `BroadcastChannel` to the caller's thread. It tells the runtime to extend that to the reader. */
export interface BroadcastHandle {
  readonly broadcastChannel: string;
}

export function isBroadcastHandle(handle: unknown): handle is BroadcastHandle {
  return typeof handle === "object" && handle !== null && "broadcastChannel" in handle;
}
