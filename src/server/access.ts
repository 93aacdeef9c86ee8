import type { IncomingHttpHeaders } from "node:http";
import { VERSION_HEADER, versionMismatch } from "../client/remote/protocol.js";
import { VERSION } from "../common/version.js";
import { isLoopback, type Security, TOKEN_VARIABLE } from "../runtime/cluster/transport/security.js";
import { HttpError } from "./http-error.js";

/** Throws unless the request may be served. It is called for every path, before any body is read. */
export function checkAccess(headers: IncomingHttpHeaders, security: Security, needsNoToken = false): void {
  const { authorization, host = "", origin, [VERSION_HEADER]: version = VERSION } = headers;
  if (!needsNoToken && !security.admits(authorization)) {
    throw new HttpError(
      401,
      authorization === undefined
        ? `The job manager needs a token. Put it in ${TOKEN_VARIABLE}, or send it as 'Authorization: Bearer'.`
        : "The job manager refused the token.",
    );
  }
  // A page whose own name has been pointed at 127.0.0.1 passes for the same origin, but still sends that name.
  if (!security.hasToken && !isLoopback(host.replace(/:\d+$/, ""))) {
    throw new HttpError(403, "Without a token, the job manager answers only to 'localhost' and loopback addresses.");
  }
  // The scheme is left out, as a proxy may end TLS.
  if (origin !== undefined && origin.replace(/^https?:\/\//, "").toLowerCase() !== host.toLowerCase()) {
    throw new HttpError(403, "The job manager does not answer pages from another origin.");
  }
  if (version !== VERSION) throw new HttpError(400, versionMismatch(String(version), VERSION));
}
