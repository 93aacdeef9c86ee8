import { DataError } from "../../common/errors.js";
import { type Exact, remainder } from "../../data/exact.js";
import { BYTES, INT, STRING } from "../../data/types.js";
import { encodeUtf8 } from "../../data/utf8.js";
import { excerpt } from "../characters.js";
import { form, overloaded, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import { bytes, integer, text, textOrBytes } from "../parameters.js";

interface Charset {
  encode(source: string): Buffer;
  decode(source: Buffer): string;
}

const littleEndian = (source: string): Buffer => Buffer.from(source, "utf16le");
const bigEndian = (source: string): Buffer => littleEndian(source).swap16();
const decodeAs = (encoding: string, source: Buffer, ignoreBOM: boolean): string =>
  new TextDecoder(encoding, { ignoreBOM }).decode(source);

const CHARSETS = new Map<string, Charset>([
  ["UTF-8", { encode: (source) => Buffer.from(source), decode: (source) => source.toString() }],
  [
    "US-ASCII",
    {
      encode: (source) => Buffer.from(source.replace(/\P{ASCII}/gu, "?")),
      decode: (source) => source.toString("latin1").replace(/\P{ASCII}/gu, "\ufffd"),
    },
  ],
  [
    "ISO-8859-1",
    {
      encode: (source) => Buffer.from(source.replace(/[\u0100-\u{10ffff}]/gu, "?"), "latin1"),
      decode: (source) => source.toString("latin1"),
    },
  ],
  ["UTF-16LE", { encode: littleEndian, decode: (source) => decodeAs("utf-16le", source, true) }],
  ["UTF-16BE", { encode: bigEndian, decode: (source) => decodeAs("utf-16be", source, true) }],
  [
    "UTF-16",
    {
      encode: (source) => bigEndian(source && `\ufeff${source}`),
      decode: (source) => decodeAs(source[0] === 0xff && source[1] === 0xfe ? "utf-16le" : "utf-16be", source, false),
    },
  ],
]);

function charsetNamed(name: string): Charset {
  const charset = CHARSETS.get(name.toUpperCase().replace(/^UTF(?=\d)/, "UTF-"));
  if (charset) return charset;
  throw new DataError(`Unknown character set ${excerpt(name)}. Use one of ${[...CHARSETS.keys()].join(", ")}.`);
}

function fromBase64(source: string | Uint8Array): string {
  const digits = Buffer.from(source).toString();
  const padding = /^[A-Za-z0-9+/]*(={0,2})$/.exec(digits)?.[1];
  const isComplete = padding === "" ? digits.length % 4 !== 1 : digits.length % 4 === 0;
  if (padding === undefined || !isComplete) throw new DataError(`${excerpt(digits)} is not Base64.`);
  return Buffer.from(digits, "base64").toString();
}

/** A digit that is left over at the start gives a zero byte. */
function unhex(digits: string): Uint8Array | null {
  if (!/^[0-9a-f]*$/i.test(digits)) return null;
  return new Uint8Array(Buffer.from(digits.length % 2 === 0 ? digits : `00${digits.slice(1)}`, "hex"));
}

function unsigned(value: Exact, radix: number): string {
  return BigInt.asUintN(64, BigInt(value)).toString(radix).toUpperCase();
}

const toHex = (source: string | Uint8Array): string => Buffer.from(source).toString("hex").toUpperCase();

export const encodings: readonly ScalarFunction[] = [
  scalar("ASCII", [text], INT, (source: string) => (encodeUtf8(source.slice(0, 2))[0] << 24) >> 24),
  scalar("CHR", [integer], STRING, (code: Exact) =>
    code < 0 ? "" : String.fromCharCode(Number(remainder(code, 256))),
  ),
  scalar("BIN", [integer], STRING, (value: Exact) => unsigned(value, 2)),
  overloaded("HEX", [
    form([integer], STRING, (value: Exact) => unsigned(value, 16)),
    form([textOrBytes], STRING, toHex),
  ]),
  scalar("UNHEX", [text], BYTES, unhex),
  scalar("TO_BASE64", [textOrBytes], STRING, (source: string | Uint8Array) => Buffer.from(source).toString("base64")),
  scalar("FROM_BASE64", [textOrBytes], STRING, fromBase64),
  scalar(
    "ENCODE",
    [text, text],
    BYTES,
    (source: string, name: string) => new Uint8Array(charsetNamed(name).encode(source)),
    { cutsText: true },
  ),
  scalar(
    "DECODE",
    [bytes, text],
    STRING,
    (source: Uint8Array, name: string) => charsetNamed(name).decode(Buffer.from(source)),
    { cutsText: true },
  ),
];
