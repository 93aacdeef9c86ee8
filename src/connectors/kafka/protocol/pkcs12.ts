// Node reads a PKCS#12 file only if it holds a key, and a Java truststore holds none.
import { createDecipheriv, pbkdf2Sync, X509Certificate } from "node:crypto";

/** Object identifiers, as they are encoded. */
const PLAIN_DATA = "2a864886f70d010701";
const CERTIFICATE_BAG = "2a864886f70d010c0a0103";
const PBES2 = "2a864886f70d01050d";
const DIGESTS = new Map([
  ["2a864886f70d0207", "sha1"],
  ["2a864886f70d0209", "sha256"],
  ["2a864886f70d020a", "sha384"],
  ["2a864886f70d020b", "sha512"],
]);
const AES_BITS = new Map([
  ["608648016503040102", 128],
  ["60864801650304012a", 256],
]);
const MAX_ITERATIONS = 5_000_000;

const OLD_CIPHER = "it is encrypted in an old way. Export its certificates as PEM with: keytool -list -rfc";

/** In PEM. */
export function certificatesOfPkcs12(file: Buffer, password: string): string {
  try {
    return partsOf(inside(file, 0, 1, 1, 0, 0))
      .flatMap((section) => partsOf(inside(opened(section, password), 0)))
      .filter((bag) => identifierOf(bag) === CERTIFICATE_BAG)
      .map((bag) => new X509Certificate(inside(bag, 1, 0, 1, 0)).toString())
      .join("");
  } catch (error) {
    if (error instanceof Error && error.message === OLD_CIPHER) throw error;
    throw new Error("its password is wrong, or it is neither PEM nor PKCS#12", { cause: error });
  }
}

function opened(section: Buffer, password: string): Buffer {
  if (identifierOf(section) === PLAIN_DATA) return inside(section, 1, 0);
  const [, algorithm, encrypted] = partsOf(inside(section, 1, 0, 1));
  if (identifierOf(algorithm) !== PBES2) throw new Error(OLD_CIPHER);
  const [derivation, cipher] = partsOf(inside(algorithm, 1));
  const [salt, count, ...rest] = partsOf(inside(derivation, 1));
  // What may follow is the key's length, and then the digest.
  const named = rest.find((part) => part.length > 4);
  const [digest, bits] = [named ? DIGESTS.get(identifierOf(named)) : "sha1", AES_BITS.get(identifierOf(cipher))];
  const iterations = count.readUIntBE(0, count.length);
  if (digest === undefined || bits === undefined || iterations > MAX_ITERATIONS) throw new Error(OLD_CIPHER);
  const decipher = createDecipheriv(
    `aes-${bits}-cbc`,
    pbkdf2Sync(password, salt, iterations, bits / 8, digest),
    inside(cipher, 1),
  );
  return Buffer.concat([decipher.update(encrypted), decipher.final()]);
}

/** The contents of each DER element in a run of them. */
function partsOf(der: Buffer): Buffer[] {
  const parts: Buffer[] = [];
  for (let at = 0; at < der.length;) {
    const first = der.readUInt8(at + 1);
    const more = first < 0x80 ? 0 : first - 0x80;
    const start = at + 2 + more;
    at = start + (first < 0x80 ? first : der.readUIntBE(at + 2, more));
    parts.push(der.subarray(start, at));
  }
  return parts;
}

const inside = (der: Buffer, ...path: number[]): Buffer => path.reduce((outer, index) => partsOf(outer)[index], der);
const identifierOf = (der: Buffer): string => inside(der, 0).toString("hex");
