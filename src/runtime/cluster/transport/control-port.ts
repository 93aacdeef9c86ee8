import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";
import { Server as TlsServer } from "node:tls";
import type { Settings } from "../../../options/option.js";
import type { JobManager } from "../job-manager.js";
import { pulseOf } from "./connection.js";
import { accept, admit, PROTOCOL, refuse } from "./handshake.js";
import { CONTROL_PATH, termsHeaders } from "./messages.js";
import { type Roster, RemoteTaskManager } from "./remote-task-manager.js";
import type { Security } from "./security.js";

export interface ControlPortOptions {
  readonly security: Security;
  readonly settings: Settings;
  readonly log: (line: string) => void;
  /** Rises with each change of leader. A task manager never goes back to a lower one. */
  readonly epoch?: number;
}

/** Lets task managers register through the job manager's HTTP server. Gives the function that drops them all. */
export function acceptTaskManagers(
  server: Server,
  jobManager: JobManager,
  { security, settings, log, epoch }: ControlPortOptions,
): () => void {
  const pulse = pulseOf(settings);
  const roster: Roster = { jobManager, log, connected: new Set() };
  const onUpgrade = (request: IncomingMessage, socket: Socket, head: Buffer): void => {
    if (request.headers.upgrade !== PROTOCOL) return serveWithoutUpgrade(server, request, socket, head);
    if (!admit(request, socket, security)) return;
    if (request.url !== CONTROL_PATH) return refuse(socket, 404, "Task managers do not register here.");
    accept(socket, head, termsHeaders({ pulse, epoch }));
    roster.connected.add(new RemoteTaskManager(socket, pulse, roster));
  };
  server.on("upgrade", onUpgrade);
  return () => {
    server.off("upgrade", onUpgrade);
    for (const taskManager of roster.connected) taskManager.drop("the job manager is shutting down");
  };
}

/** Java's HTTP client, among others, offers HTTP/2 with each request. Node gives every such request to `upgrade`. */
function serveWithoutUpgrade(server: Server, request: IncomingMessage, socket: Socket, head: Buffer): void {
  const { method, url, httpVersion, headersDistinct } = request;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    name === "upgrade" ? [] : values.map((value) => `${name}: ${value}\r\n`),
  );
  const plain = Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${headers.join("")}\r\n`, "latin1");
  socket.unshift(Buffer.concat([plain, head]));
  server.emit(server instanceof TlsServer ? "secureConnection" : "connection", socket);
}
