import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { messageOf, WeirError } from "../../../common/errors.js";
import { admit, HANDSHAKE_MS, refuse } from "./handshake.js";
import type { Security } from "./security.js";

/** What a connection may cost before it has shown the token. */
const LIMITS = {
  maxHeaderSize: 4096,
  headersTimeout: HANDSHAKE_MS,
  requestTimeout: HANDSHAKE_MS,
  handshakeTimeout: HANDSHAKE_MS,
  connectionsCheckingInterval: 1000,
};

/** Where other task managers connect. It stays open from one registration to the next. */
export class DataPort {
  /** Takes a connection that was admitted, or says that it knows nothing of the path. */
  take: ((path: string, socket: Socket, head: Buffer) => boolean) | null = null;
  readonly fingerprint: string | null;
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();

  constructor(private readonly security: Security) {
    const { tls } = security;
    this.fingerprint = tls === undefined ? null : new X509Certificate(tls.cert).fingerprint256;
    this.server = tls === undefined ? createServer(LIMITS) : createSecureServer({ ...LIMITS, ...tls });
    this.server.timeout = HANDSHAKE_MS;
    this.server.on("connection", (socket) => {
      this.sockets.add(socket.on("close", () => this.sockets.delete(socket)));
    });
    this.server.on("request", ({ headers }, response) => {
      response.writeHead(security.admits(headers.authorization) ? 426 : 401, { connection: "close" }).end();
    });
    this.server.on("upgrade", (request: IncomingMessage, socket: Socket, head: Buffer) => {
      if (!admit(request, socket, security) || this.take?.(request.url ?? "", socket, head) === true) return;
      refuse(socket, 404, "The task manager that was here has gone.");
    });
  }

  get address(): AddressInfo {
    return this.server.address() as AddressInfo;
  }

  async listen(host: string, port: number): Promise<void> {
    this.security.checkBindHost(host);
    await once(this.server.listen(port, host), "listening").catch((error) => {
      throw new WeirError(`Cannot open the data port (${messageOf(error)}).`);
    });
    // Running out of descriptors loses one connection, and must not end the process.
    this.server.on("error", () => undefined);
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
