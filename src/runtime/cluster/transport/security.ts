import { createHash, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import { BlockList, isIP } from "node:net";
import { createSecureContext } from "node:tls";
import { messageOf, WeirError } from "../../../common/errors.js";
import { security } from "../../../options/cluster-options.js";
import type { Option, Settings } from "../../../options/option.js";

export const TOKEN_VARIABLE = "WEIR_TOKEN";
const MIN_TOKEN_LENGTH = 16;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const family = isIP(address);
  return family === 0 ? address.toLowerCase() === "localhost" : LOOPBACK.check(address, family === 4 ? "ipv4" : "ipv6");
}

/** Who may use a process's port, and how the process proves itself to others. Printing it shows no secret. */
export class Security {
  /** The certificate authorities for an https job manager, in PEM. */
  readonly ca: string | undefined;
  readonly #token: string | undefined;
  readonly #tls: { readonly cert: string; readonly key: string } | undefined;

  constructor(settings: Settings, environment: NodeJS.ProcessEnv = process.env) {
    this.#token = readToken(settings, environment);
    this.#tls = readCertificate(settings);
    this.ca = readNamedFile(security.authorityFile, settings);
  }

  get hasToken(): boolean {
    return this.#token !== undefined;
  }

  /** For a server, if it is to speak TLS. */
  get tls(): { readonly cert: string; readonly key: string } | undefined {
    return this.#tls;
  }

  /** For a request to another process of the cluster. */
  get headers(): Record<string, string> {
    return this.#token === undefined ? {} : { authorization: `Bearer ${this.#token}` };
  }

  /** For a task manager that this process starts. */
  get environment(): Record<string, string> {
    return this.#token === undefined ? {} : { [TOKEN_VARIABLE]: this.#token };
  }

  /** Whether a request with this `Authorization` header may pass. Comparing digests hides even the token's length. */
  admits(authorization: string | undefined): boolean {
    if (this.#token === undefined) return true;
    const offered = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? "";
    return timingSafeEqual(digestOf(offered), digestOf(this.#token));
  }

  /** Call it before listening on `host`. */
  checkBindHost(host: string): void {
    if (this.hasToken || isLoopback(host)) return;
    throw new WeirError(
      `Listening on '${host}' needs a token, since other machines could connect. ` +
        `Put one in ${TOKEN_VARIABLE}, or in a file named by '${security.tokenFile.key}'.`,
    );
  }
}

function readToken(settings: Settings, environment: NodeJS.ProcessEnv): string | undefined {
  const fromFile = readNamedFile(security.tokenFile, settings);
  const token = (fromFile ?? (environment[TOKEN_VARIABLE] || undefined))?.trim();
  if (token === undefined || (token.length >= MIN_TOKEN_LENGTH && /^[!-~]+$/.test(token))) return token;
  const place = fromFile === undefined ? TOKEN_VARIABLE : `the file of '${security.tokenFile.key}'`;
  throw new WeirError(`The token in ${place} must have at least ${MIN_TOKEN_LENGTH} ASCII characters, and no spaces.`);
}

function readCertificate(settings: Settings): { cert: string; key: string } | undefined {
  const cert = readNamedFile(security.certificateFile, settings);
  const key = readNamedFile(security.keyFile, settings);
  if (cert === undefined && key === undefined) return undefined;
  const keys = `'${security.certificateFile.key}' and '${security.keyFile.key}'`;
  if (cert === undefined || key === undefined) throw new WeirError(`TLS needs both ${keys}.`);
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw new WeirError(`The files of ${keys} are not a certificate and its key (${messageOf(error)}).`);
  }
  return { cert, key };
}

function readNamedFile(option: Option<string | undefined>, settings: Settings): string | undefined {
  const path = option.read(settings);
  try {
    return path === undefined ? undefined : readFileSync(path, "utf8");
  } catch (error) {
    throw new WeirError(`Cannot read the file of '${option.key}' (${messageOf(error)}).`);
  }
}

function digestOf(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
