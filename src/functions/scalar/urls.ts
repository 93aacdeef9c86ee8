import { STRING } from "../../data/types.js";
import { cuttingText, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import { optional, text } from "../parameters.js";

/** Splits without normalising, unlike `URL`. The protocols are those that Java knows. */
const URL_PARTS = /^(https?|ftp|file|jar|mailto):(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;
const AUTHORITY_PARTS = /^(?:([^@]*)@)?(\[[^\]]*\]|[^:@]*)(?::\d*)?$/;

function parseUrl(url: string, part: string, key?: string): string | null {
  const match = URL_PARTS.exec(url.trim());
  const server = match && AUTHORITY_PARTS.exec(match[2] ?? "");
  if (!match || !server) return null;
  const [, protocol, authority, path, query, fragment] = match as (string | undefined)[];
  if (key !== undefined) {
    const pair = part === "QUERY" ? query?.split("&").find((entry) => entry.startsWith(`${key}=`)) : undefined;
    return pair?.slice(key.length + 1) ?? null;
  }
  switch (part) {
    case "PROTOCOL":
      return protocol!.toLowerCase();
    case "AUTHORITY":
      return authority ?? null;
    case "USERINFO":
      return server[1] ?? null;
    case "HOST":
      return server[2];
    case "PATH":
      return path!;
    case "FILE":
      return query === undefined ? path! : `${path}?${query}`;
    case "QUERY":
      return query ?? null;
    case "REF":
      return fragment ?? null;
    default:
      return null;
  }
}

function urlDecode(source: string): string | null {
  if (/%(?![0-9a-f]{2})/i.test(source)) return null;
  return source
    .replaceAll("+", " ")
    .replace(/(?:%..)+/g, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}

export const urls: readonly ScalarFunction[] = cuttingText([
  scalar("PARSE_URL", [text, text, optional(text)], STRING, parseUrl),
  scalar("URL_ENCODE", [text], STRING, (source: string) => new URLSearchParams([["", source]]).toString().slice(1)),
  scalar("URL_DECODE", [text], STRING, urlDecode),
]);
