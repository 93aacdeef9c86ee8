import { type IncomingHttpHeaders, type IncomingMessage, request, STATUS_CODES } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectSecurely } from "node:tls";
import { serialize } from "node:v8";
import { WeirError } from "../../../common/errors.js";
import { escapeControls } from "../../../common/printable.js";
import { VERSION as WEIR_VERSION } from "../../../common/version.js";
import { type Security, TOKEN_VARIABLE } from "./security.js";

/* Every connection between a cluster's processes begins as an HTTP Upgrade, which carries the token and the version. */

export const PROTOCOL = "weir";
const REVISION = 1;
export const HANDSHAKE_MS = 20_000;

/** The last number is that of V8's serialisation format. */
export const VERSION = `${WEIR_VERSION} (protocol ${REVISION}.${serialize(null)[1]})`;

/** Trying again cannot help. */
export class RefusedError extends WeirError {}

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  /** How the other end's certificate is checked, if it speaks TLS. */
  readonly tls: { readonly ca: string | undefined } | { readonly fingerprint: string } | null;
}

/** Answers a request that may not pass, and says whether it may. */
export function admit({ headers }: IncomingMessage, socket: Socket, security: Security): boolean {
  socket.on("error", () => socket.destroy());
  const theirs = headers["weir-version"];
  if (headers.origin !== undefined) refuse(socket, 403, "A web page cannot join a cluster.");
  else if (!security.admits(headers.authorization)) refuse(socket, 401, "The token is missing or wrong.");
  else if (headers.upgrade !== PROTOCOL || theirs === undefined) refuse(socket, 400, "This is not Weir's protocol.");
  else if (theirs !== VERSION)
    refuse(socket, 426, `It runs Weir ${VERSION}, which cannot work with ${String(theirs)}.`);
  else return true;
  return false;
}

export function refuse(socket: Socket, status: number, reason: string): void {
  const body = JSON.stringify({ errors: [reason] });
  const headers = {
    connection: "close",
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
  };
  socket.end(responseHead(status, headers) + body, () => socket.destroy());
}

/** `head` is what was read beyond the request. */
export function accept(socket: Socket, head: Buffer, headers: Record<string, string> = {}): void {
  socket.write(responseHead(101, { connection: "upgrade", upgrade: PROTOCOL, "weir-version": VERSION, ...headers }));
  if (head.length > 0) socket.unshift(head);
}

/** Gives a socket that has not been read from. The token is sent only once the certificate has been checked. */
export function dial(
  endpoint: Endpoint,
  path: string,
  security: Security,
  signal: AbortSignal,
): Promise<{ socket: Socket; headers: IncomingHttpHeaders }> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const { host, port } = endpoint;
    const settle = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    };
    const fail = (error: Error): void => {
      settle();
      socket.destroy();
      reject(error);
    };
    const abort = (): void => fail(new Error("it was called off"));
    const timer = setTimeout(() => fail(new Error(`it did not answer in ${HANDSHAKE_MS / 1000} s`)), HANDSHAKE_MS);
    signal.addEventListener("abort", abort);
    const socket = open(endpoint, fail, () => {
      const headers = { connection: "upgrade", upgrade: PROTOCOL, "weir-version": VERSION, ...security.headers };
      request({ host, port, path, headers, createConnection: () => socket })
        .on("error", fail)
        .on("response", (response) => void refusalIn(response).then(fail, fail))
        .on("upgrade", (response, _, head) => {
          settle();
          if (head.length > 0) socket.unshift(head);
          resolve({ socket, headers: response.headers });
        })
        .end();
    });
    socket.on("error", fail);
  });
}

function open({ host, port, tls }: Endpoint, fail: (error: Error) => void, ready: () => void): Socket {
  if (tls === null) return connect({ host, port }, ready);
  const ca = "ca" in tls ? tls.ca : undefined;
  const servername = isIP(host) === 0 ? host : undefined;
  // Checked below, where a bad certificate can be told from a bad connection.
  const socket = connectSecurely({ host, port, servername, ca, rejectUnauthorized: false }, () => {
    const isTrusted = "ca" in tls ? socket.authorized : socket.getPeerCertificate().fingerprint256 === tls.fingerprint;
    const why = "ca" in tls ? String(socket.authorizationError) : "it is not the one that it registered";
    if (isTrusted) ready();
    else fail(new RefusedError(`Its certificate is not trusted (${why}).`));
  });
  return socket;
}

async function refusalIn(response: IncomingMessage): Promise<Error> {
  let body = "";
  for await (const chunk of response) if ((body += String(chunk)).length > 4096) break;
  const status = response.statusCode ?? 0;
  const stated = /^\{"errors":\["([^"]*)"/.exec(body)?.[1];
  const reason = stated === undefined ? `It answered with HTTP status ${status}.` : escapeControls(stated);
  if (status === 401) return new RefusedError(`${reason} Set ${TOKEN_VARIABLE} to the cluster's.`);
  return status === 426 ? new RefusedError(reason) : new Error(reason);
}

function responseHead(status: number, headers: Record<string, string | number>): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join("")}\r\n`;
}
