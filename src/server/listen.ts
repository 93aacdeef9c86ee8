import type { AddressInfo } from "node:net";
import type { FastifyInstance } from "fastify";
import { messageOf, WeirError } from "../common/errors.js";
import { rest } from "../options/server-options.js";
import type { Security } from "../runtime/cluster/transport/security.js";

export class PortTakenError extends WeirError {}

/** `portSetting` is how the user would choose another port. */
export async function listen(
  app: FastifyInstance,
  host: string,
  port: number,
  portSetting = `'${rest.port.key}'`,
): Promise<void> {
  // Fastify would open a second server for localhost's other address, to which no task manager could connect.
  await app.listen({ host: host === "localhost" ? "127.0.0.1" : host, port }).catch((error: unknown) => {
    const failure = `Cannot listen on port ${port} of ${host}`;
    throw (error as NodeJS.ErrnoException).code === "EADDRINUSE"
      ? new PortTakenError(`${failure}: another process does. Choose another with ${portSetting}.`)
      : new WeirError(`${failure}: ${messageOf(error)}`);
  });
}

/** Where a process on this machine reaches it. */
export function urlOf(app: FastifyInstance, security: Security): string {
  const { address, port } = app.server.address() as AddressInfo;
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address] ?? address;
  return `${security.tls ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${port}`;
}
