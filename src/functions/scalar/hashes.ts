import { DataError } from "../../common/errors.js";
import type { Exact } from "../../data/exact.js";
import { char, INT, varchar } from "../../data/types.js";
import { form, overloaded, prepared, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import { condition, count, integer, text, textOrBytes } from "../parameters.js";

function digest(algorithm: string, source: string | Uint8Array): string {
  // Loaded on first use, since it would otherwise slow the start of every thread.
  return process.getBuiltinModule("node:crypto").createHash(algorithm).update(source).digest("hex");
}

const SHA2_BITS = [224, 256, 384, 512];

function hashing(name: string, bits: number): ScalarFunction {
  return scalar(name, [textOrBytes], char(bits / 4), (source: string | Uint8Array) => digest(name, source));
}

function sha2(source: string | Uint8Array, bits: number): string {
  if (SHA2_BITS.includes(bits)) return digest(`SHA${bits}`, source);
  throw new DataError(`The length of a SHA2 hash must be one of ${SHA2_BITS.join(", ")}, but is ${bits}.`);
}

function hashOfText(source: string): number {
  let hash = 0;
  for (let index = 0; index < source.length; index++) hash = (Math.imul(hash, 31) + source.charCodeAt(index)) | 0;
  return Math.abs(hash) | 0;
}

function hashOfBigint(value: Exact): number {
  return Number(BigInt.asIntN(32, BigInt(value) ^ (BigInt(value) >> 32n)));
}

export const hashes: readonly ScalarFunction[] = [
  hashing("MD5", 128),
  hashing("SHA1", 160),
  ...SHA2_BITS.map((bits) => hashing(`SHA${bits}`, bits)),
  scalar("SHA2", [textOrBytes, count], varchar(128), sha2),
  overloaded("HASH_CODE", [
    form([text], INT, hashOfText),
    form([condition], INT, (value: boolean) => (value ? 1231 : 1237)),
    form(
      [integer],
      INT,
      prepared(({ args }) => (args[0].type.kind === "BIGINT" ? hashOfBigint : Number)),
    ),
  ]),
];
