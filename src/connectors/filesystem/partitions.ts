/** Hive-style partitions: a directory `key=value` for each partition key. */
import { DataError } from "../../common/errors.js";
import { percentEncoded } from "../../common/percent-encoded.js";
import { type Field, quoteName, typeName } from "../../data/types.js";
import type { Value } from "../../data/value.js";
import { scalarFormatter, scalarParser } from "../formats/text/scalars.js";
import { shown } from "../formats/text/text-error.js";
import type { ListedFile } from "./list-files.js";

/** What Hive, Spark and DuckDB write for NULL. */
const HIVE_NULL = "__HIVE_DEFAULT_PARTITION__";
const UNSAFE = /[\p{Cc}"#%'*/:=?\\{[\]^<>|]/gu;
const MAX_NAME_BYTES = 255;

/** The values that a file's directories give, by key. */
export function partitionTexts({ folders }: ListedFile, nullName: string): Map<string, string | null> {
  const texts = new Map<string, string | null>();
  for (const folder of folders) {
    const equals = folder.indexOf("=");
    if (equals <= 0) continue;
    const text = folder.slice(equals + 1);
    texts.set(unescaped(folder.slice(0, equals)), text === nullName || text === HIVE_NULL ? null : unescaped(text));
  }
  return texts;
}

/** Reads one key's value from the directories of a file. */
export function partitionReader({ name, type }: Field, nullName: string): (file: ListedFile) => Value {
  const parse = scalarParser(type, { timeSeparators: " T", lossless: false, warn: () => undefined });
  return (file) => {
    const text = partitionTexts(file, nullName).get(name);
    if (text === undefined)
      throw new DataError(`${file.path} is not in a directory for the partition key ${quoteName(name)}.`);
    const value = text === null ? null : parse(text);
    if (value !== undefined && (value !== null || text === null)) return value;
    throw new DataError(
      `${file.path}: cannot read ${shown(text!)} as ${typeName(type)} for the partition key ${quoteName(name)}.`,
    );
  };
}

/** Names the directory for a value of one key. The name is never hidden and never leaves its parent. */
export function folderNamer({ name, type }: Field, nullName: string): (value: Value) => string {
  const format = scalarFormatter(type);
  const prefix = `${name.replace(UNSAFE, percentEncoded).replace(/^[._]/, percentEncoded)}=`;
  return (value) => {
    const text = value === null ? "" : format(value).replace(UNSAFE, percentEncoded);
    if (text === "") return prefix + nullName;
    const folder = prefix + (text === nullName || text === HIVE_NULL ? text.replace(/^./u, percentEncoded) : text);
    if (Buffer.byteLength(folder) <= MAX_NAME_BYTES) return folder;
    throw new DataError(`The value ${shown(text)} of ${quoteName(name)} is too long for the name of a directory.`);
  };
}

function unescaped(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
}
