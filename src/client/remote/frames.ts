import { WeirError } from "../../common/errors.js";
import type { Batch } from "../../data/batch.js";
import { decodeFrame } from "../../runtime/exchange/decode-frame.js";
import { encodeFrame } from "../../runtime/exchange/encode-frame.js";
import type { StatementEvent } from "./protocol.js";

/** Events and batches, each after a byte for which it is and four for its length. */
export const FRAMES = "application/vnd.weir.frames";

const HEADER_BYTES = 5;
const [EVENT, BATCH] = [1, 2];

export type Message = StatementEvent | { readonly kind: "batch"; readonly batch: Batch };

export function encodeMessage(message: Message): Uint8Array[] {
  const body = message.kind === "batch" ? encodeFrame(message.batch) : Buffer.from(JSON.stringify(message));
  const header = Buffer.alloc(HEADER_BYTES, message.kind === "batch" ? BATCH : EVENT);
  header.writeUInt32LE(body.length, 1);
  return [header, body];
}

/**
 * Takes a chunk only when it needs one, so a slow reader holds the sender back. With `uploadBytes`, the chunks must be
 * exactly so many bytes of batches.
 */
export async function* decodeMessages(
  chunks: AsyncIterable<Uint8Array>,
  uploadBytes?: number,
): AsyncGenerator<Message> {
  let bytesLeft = uploadBytes ?? Infinity;
  const header = Buffer.alloc(HEADER_BYTES);
  // A body gets a buffer of its own, which aligns the batch's columns.
  let part: Uint8Array = header;
  let filled = 0;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length;) {
      const piece = chunk.subarray(at, at + part.length - filled);
      part.set(piece, filled);
      at += piece.length;
      filled += piece.length;
      if (filled < part.length) continue;
      filled = 0;
      if (part === header) {
        const length = header.readUInt32LE(1);
        const isExpected = header[0] === BATCH || (header[0] === EVENT && uploadBytes === undefined);
        if (!isExpected || length === 0 || (bytesLeft -= HEADER_BYTES + length) < 0) {
          throw new WeirError(uploadBytes === undefined ? "Its answer is malformed." : "A batch has a wrong header.");
        }
        part = new Uint8Array(length);
      } else {
        yield header[0] === BATCH
          ? { kind: "batch", batch: decodeFrame(part) }
          : (JSON.parse(new TextDecoder().decode(part)) as StatementEvent);
        part = header;
      }
    }
  }
  if (uploadBytes !== undefined && bytesLeft > 0) throw new WeirError("It is cut short.");
}
