import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { createSecureContext } from "node:tls";
import { messageOf, SqlError } from "../../../common/errors.js";
import { oneOf, text } from "../../../options/kinds.js";
import { option, type Option, type Settings, unsetOption } from "../../../options/option.js";
import type { Login } from "./kafkajs.js";
import { certificatesOfPkcs12 } from "./pkcs12.js";
import type { TlsSettings } from "./settings.js";

// A value that may be secret is of the kind `text`, which no error message repeats.
const setting = (name: string, meaning: string): Option<string | undefined> =>
  unsetOption(`properties.${name}`, text, meaning);
const storeType = (store: string): Option<unknown> =>
  unsetOption(`properties.ssl.${store}.type`, oneOf("PEM", "PKCS12", "JKS"), "The file's contents decide.");

const PROTOCOL = option(
  "properties.security.protocol",
  oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
  "PLAINTEXT",
  "Whether to use TLS and SASL.",
);
const MECHANISM = unsetOption(
  "properties.sasl.mechanism",
  oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"),
  "How to log in.",
);
const JAAS = setting("sasl.jaas.config", "The username and password.");
const TRUSTSTORE = setting("ssl.truststore.location", "A file of trusted certificates.");
const TRUSTSTORE_PASSWORD = setting("ssl.truststore.password", "Its password.");
const TRUSTED = setting("ssl.truststore.certificates", "Trusted certificates, in PEM.");
const KEYSTORE = setting("ssl.keystore.location", "A file with the client's key and certificate.");
const KEYSTORE_PASSWORD = setting("ssl.keystore.password", "Its password.");
const KEY = setting("ssl.keystore.key", "The client's key, in PEM.");
const CHAIN = setting("ssl.keystore.certificate.chain", "The client's certificates, in PEM.");
const KEY_PASSWORD = setting("ssl.key.password", "The password of a key in PEM.");
const HOST_CHECK = option(
  "properties.ssl.endpoint.identification.algorithm",
  oneOf("https", ""),
  "https",
  "Empty accepts any host name.",
);
const TLS_VERSION = option(
  "properties.ssl.protocol",
  oneOf("TLS", "TLSv1.2", "TLSv1.3"),
  "TLS",
  "The newest version to use.",
);
const TLS_VERSIONS = option("properties.ssl.enabled.protocols", text, "TLSv1.2,TLSv1.3", "The versions to use.");

const STORES = [TRUSTSTORE, TRUSTSTORE_PASSWORD, TRUSTED, KEYSTORE, KEYSTORE_PASSWORD, KEY, CHAIN, KEY_PASSWORD];

export const SECURITY_PROPERTIES: readonly Option<unknown>[] = [
  ...[PROTOCOL, MECHANISM, JAAS, HOST_CHECK, TLS_VERSION, TLS_VERSIONS],
  ...[...STORES, storeType("truststore"), storeType("keystore")],
];

const JKS_MAGIC = "feedfeed";

export function loginOf(options: Settings): Login | null {
  if (!usesLayer(options, "SASL", [JAAS])) return null;
  const config = JAAS.read(options) ?? "";
  const fields = new Map<string, string>();
  for (const [, name, ...forms] of config.matchAll(
    /(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))/gs,
  )) {
    fields.set(name, (forms[0] ?? forms[1] ?? forms[2]).replace(/\\(.)/gs, "$1"));
  }
  const [username, password] = [fields.get("username"), fields.get("password")];
  // Flink's jar moves Kafka's classes to another package.
  const module = /^\s*(?:[\w.]+\.)?(Plain|Scram)LoginModule\s/.exec(config)?.[1];
  if (module === undefined || username === undefined || password === undefined || fields.has("tokenauth")) {
    throw new SqlError(
      `Option '${JAAS.key}' must name PlainLoginModule or ScramLoginModule, followed by: required username="…" password="…"; ` +
        "Kerberos, OAuth and delegation tokens are not supported.",
    );
  }
  const mechanism = MECHANISM.read(options) ?? (module === "Plain" ? "PLAIN" : undefined);
  if (mechanism === undefined) throw new SqlError(`Set '${MECHANISM.key}' to 'SCRAM-SHA-256' or 'SCRAM-SHA-512'.`);
  return { mechanism, username, password };
}

export async function tlsOf(options: Settings, directory: string): Promise<TlsSettings | null> {
  if (!usesLayer(options, "SSL", STORES)) return null;
  const [truststore, keystore] = await Promise.all(
    [TRUSTSTORE, KEYSTORE].map((store) => readStore(store, options, directory)),
  );
  const versions = TLS_VERSIONS.read(options);
  return {
    checksHost: HOST_CHECK.read(options) !== "",
    minVersion: versions.includes("TLSv1.2") ? "TLSv1.2" : "TLSv1.3",
    maxVersion: versions.includes("TLSv1.3") && TLS_VERSION.read(options) !== "TLSv1.2" ? "TLSv1.3" : "TLSv1.2",
    ca: trustedCertificates(truststore, options),
    ...identityOf(keystore, options),
  };
}

/** Credentials without the protocol that uses them would leave a connection open that its owner takes for secured. */
function usesLayer(options: Settings, layer: "SASL" | "SSL", needing: readonly Option<unknown>[]): boolean {
  const protocol = PROTOCOL.read(options);
  const stray = needing.find(({ key }) => Object.hasOwn(options, key));
  if (protocol.includes(layer) || stray === undefined) return protocol.includes(layer);
  throw new SqlError(`Option '${stray.key}' needs a '${PROTOCOL.key}' with ${layer}, but that is '${protocol}'.`);
}

async function readStore(
  store: Option<string | undefined>,
  options: Settings,
  directory: string,
): Promise<Buffer | undefined> {
  const path = store.read(options);
  if (path === undefined) return undefined;
  const bytes = await readFile(resolve(directory, path)).catch((error: unknown) => {
    throw new SqlError(`The file of '${store.key}' cannot be read: ${messageOf(error)}.`);
  });
  if (bytes.toString("hex", 0, 4) !== JKS_MAGIC) return bytes;
  throw new SqlError(
    `'${path}' is a JKS store, which Weir cannot read. Convert it: keytool -importkeystore -srckeystore ${path} -destkeystore store.p12 -deststoretype PKCS12`,
  );
}

function trustedCertificates(store: Buffer | undefined, options: Settings): string | undefined {
  const given = store === undefined ? TRUSTED : TRUSTSTORE;
  try {
    const binary = store !== undefined && !isPem(store);
    const pem = binary
      ? certificatesOfPkcs12(store, TRUSTSTORE_PASSWORD.read(options) ?? "")
      : (store?.toString() ?? TRUSTED.read(options));
    if (pem?.includes("-----BEGIN CERTIFICATE") === false) throw new Error("it holds no certificate");
    return pem && unfolded(pem);
  } catch (error) {
    throw new SqlError(`What '${given.key}' gives cannot be used: ${messageOf(error)}.`);
  }
}

function identityOf(
  store: Buffer | undefined,
  options: Settings,
): Pick<TlsSettings, "key" | "cert" | "pfx" | "passphrase"> {
  const pfx = store !== undefined && !isPem(store) ? store : undefined;
  const [key, cert] = [KEY, CHAIN].map((inline) => {
    const pem = pfx === undefined ? (store?.toString() ?? inline.read(options)) : undefined;
    return pem && unfolded(pem);
  });
  const passphrase = (pfx === undefined ? KEY_PASSWORD : KEYSTORE_PASSWORD).read(options);
  try {
    createSecureContext({ key, cert, pfx, passphrase });
  } catch (error) {
    const given = store === undefined ? KEY : KEYSTORE;
    throw new SqlError(`What '${given.key}' gives cannot be used (${messageOf(error)}). Is its password right?`);
  }
  return { key, cert, passphrase, pfx: pfx?.toString("base64") };
}

const isPem = (bytes: Buffer): boolean => bytes.includes("-----BEGIN ");

/** Java takes PEM on one line, as a properties file leaves it. OpenSSL does not. */
function unfolded(pem: string): string {
  return pem.replace(
    /(-----BEGIN [A-Z ]+-----)([A-Za-z\d+/=\s]+)(-----END [A-Z ]+-----)/g,
    (_, begin: string, body: string, end: string) =>
      ["", begin, body.replace(/\s/g, "").replace(/.{64}(?!$)/g, "$&\n"), end, ""].join("\n"),
  );
}
