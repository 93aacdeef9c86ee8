import { BroadcastChannel, type MessagePort } from "node:worker_threads";
import { isBroadcastHandle } from "../../../connectors/broadcast-handle.js";
import type { JobDescriptor } from "../../tasks/protocol.js";

export type RelayMessage =
  | { readonly kind: "port-message"; readonly port: string; readonly message: unknown }
  | { readonly kind: "port-closed"; readonly port: string };

/** Joins ports of this process to those of the same names in another, which has a relay too. */
export class PortRelay {
  private readonly ports = new Map<string, MessagePort | BroadcastChannel>();

  constructor(private readonly send: (message: RelayMessage) => void) {}

  join(name: string, port: MessagePort): void {
    this.ports.set(name, port);
    port.on("message", (message) => this.send({ kind: "port-message", port: name, message }));
    port.on("close", () => this.ports.delete(name) && this.send({ kind: "port-closed", port: name }));
  }

  joinBroadcastsOf({ handles }: JobDescriptor): void {
    for (const { broadcastChannel: name } of Object.values(handles).filter(isBroadcastHandle)) {
      const channel = new BroadcastChannel(name);
      channel.onmessage = (event) =>
        this.send({ kind: "port-message", port: name, message: (event as { data: unknown }).data });
      this.ports.set(name, channel);
    }
  }

  receive(relayed: RelayMessage): void {
    const port = this.ports.get(relayed.port);
    if (relayed.kind === "port-message") return port?.postMessage(relayed.message);
    this.ports.delete(relayed.port);
    port?.close();
  }

  closeAll(): void {
    for (const port of this.ports.values()) port.close();
    this.ports.clear();
  }
}
