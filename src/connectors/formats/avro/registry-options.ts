import { unescape } from "node:querystring";
import { SqlError } from "../../../common/errors.js";
import { oneOf, text } from "../../../options/kinds.js";
import { type Option, type Settings, unsetOption } from "../../../options/option.js";

const own = (name: string, description: string): Option<string | undefined> =>
  unsetOption(`avro-confluent.${name}`, text, description);

const URLS = own("url", "The schema registry, or several addresses of it separated by commas.");
export const SUBJECT = own("subject", "What the schema is registered under. By default, the topic and -key or -value.");
export const SCHEMA = own("schema", "The schema to write with, and to take defaults from.");
const OLD_URLS = own("schema-registry.url", "The older name of 'avro-confluent.url'.");
const OLD_SUBJECT = own("schema-registry.subject", "The older name of 'avro-confluent.subject'.");
const USER_INFO = own("basic-auth.user-info", "A user name and a password, separated by a colon.");
const TOKEN = own("bearer-auth.token", "A bearer token.");
const BASIC_SOURCE = unsetOption(
  "avro-confluent.basic-auth.credentials-source",
  oneOf("USER_INFO", "URL"),
  "Where the user name and the password are given.",
);
const BEARER_SOURCE = unsetOption(
  "avro-confluent.bearer-auth.credentials-source",
  oneOf("STATIC_TOKEN"),
  "Where the token is given.",
);

export const REGISTRY_OPTIONS = [
  URLS,
  SUBJECT,
  SCHEMA,
  OLD_URLS,
  OLD_SUBJECT,
  BASIC_SOURCE,
  USER_INFO,
  BEARER_SOURCE,
  TOKEN,
];

export interface Endpoint {
  /** Without credentials or a final slash, and safe to show. */
  readonly address: string;
  readonly authorization: string | undefined;
  /** What a server's answer must not be allowed to repeat in an error. */
  readonly secrets: readonly string[];
}

export const subjectOf = (options: Settings): string | undefined => SUBJECT.read(options) ?? OLD_SUBJECT.read(options);
export const urlsOf = (options: Settings): string | undefined => URLS.read(options) ?? OLD_URLS.read(options);

/** No error repeats a value, since any of them may hold a secret. */
export function endpointsOf(options: Settings): Endpoint[] {
  const urls = urlsOf(options);
  if (urls === undefined) throw new SqlError(`The avro-confluent format needs the option '${URLS.key}'.`);
  const [userInfo, token] = [USER_INFO.read(options), TOKEN.read(options)];
  if (userInfo !== undefined && token !== undefined) {
    throw new SqlError(`Options '${USER_INFO.key}' and '${TOKEN.key}' cannot both be set.`);
  }
  if (BASIC_SOURCE.read(options) === "USER_INFO" && userInfo === undefined) throw needs(BASIC_SOURCE, USER_INFO);
  if (BEARER_SOURCE.read(options) !== undefined && token === undefined) throw needs(BEARER_SOURCE, TOKEN);
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new SqlError(`Option '${TOKEN.key}' must be printable ASCII without spaces.`);
  }
  return urls.split(",").map((text) => {
    const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
    if (
      url === undefined ||
      !/^https?:$/.test(url.protocol) ||
      url.search + url.hash !== "" ||
      url.pathname.includes("@")
    ) {
      throw new SqlError(`Option '${URLS.key}' must hold URLs such as http://localhost:8081.`);
    }
    const address = url.origin + url.pathname.replace(/\/+$/, "");
    if (token !== undefined) return { address, authorization: `Bearer ${token}`, secrets: [token] };
    const login = userInfo ?? (url.username === "" ? undefined : unescape(`${url.username}:${url.password}`));
    if (login === undefined) return { address, authorization: undefined, secrets: [] };
    const encoded = Buffer.from(login).toString("base64");
    return { address, authorization: `Basic ${encoded}`, secrets: [encoded, login.slice(login.indexOf(":") + 1)] };
  });
}

function needs(given: Option<unknown>, missing: Option<unknown>): SqlError {
  return new SqlError(`Option '${given.key}' needs '${missing.key}'.`);
}
