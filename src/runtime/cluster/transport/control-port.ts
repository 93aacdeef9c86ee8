import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";
import type { Settings } from "../../../options/option.js";
import type { JobManager } from "../job-manager.js";
import { pulseOf } from "./connection.js";
import { accept, admit, refuse } from "./handshake.js";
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
