import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf, SqlError } from "../../common/errors.js";

/** A location is an absolute path, or `s3://bucket/key` with no slash at its end. */

const S3_URL = /^s3[ap]?:\/\/([a-z\d][a-z\d.-]+)(?:\/(.*))?$/is;

export function isInS3(location: string): boolean {
  return location.startsWith("s3://");
}

/** `what` names the option or argument that gave the text. A relative path starts at `directory`. */
export function parseLocation(text: string, what: string, directory: string = process.cwd()): string {
  const refusal = (why: string): SqlError =>
    new SqlError(`${what} cannot be '${text.replace(/\/\/[^/]*@/, "//******@")}': ${why}.`);
  if (text.trim() === "") throw refusal("expected a path, or a file:// or s3:// URL");
  const [, bucket, key = ""] = S3_URL.exec(text) ?? [];
  if (bucket !== undefined) {
    const names = key.split("/").filter((name) => name !== "");
    if (names.some((name) => name === "." || name === "..")) throw refusal("S3 has no folders named . or ..");
    return [`s3://${bucket}`, ...names].join("/");
  }
  if (/^s3[ap]?:/i.test(text)) throw refusal("expected s3://bucket/folder");
  if (!/^file:/i.test(text)) {
    if (/^[a-z][a-z\d+.-]+:\/\//i.test(text)) throw refusal("only paths, and file:// and s3:// URLs are supported");
    return resolve(directory, text);
  }
  try {
    return resolve(fileURLToPath(text));
  } catch (error) {
    throw refusal(messageOf(error));
  }
}

export function childOf(folder: string, name: string): string {
  return isInS3(folder) ? `${folder}/${name}` : join(folder, name);
}

export function parentOf(location: string): string {
  return isInS3(location) ? location.slice(0, location.lastIndexOf("/")) : dirname(location);
}

export function nameOf(location: string): string {
  return basename(location);
}
