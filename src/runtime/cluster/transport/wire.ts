import { DefaultDeserializer, DefaultSerializer } from "node:v8";
import { WeirError } from "../../../common/errors.js";

/*
 * A frame is a header of two little-endian 32-bit lengths, the message as V8 serialises it, and then the contents of the
 * message's typed arrays. Each part starts at a multiple of 8, so the receiver's arrays are views of the frame.
 * A header of zeros is a heartbeat.
 */
export const HEADER_BYTES = 8;
export const MAX_FRAME_BYTES = 2 ** 30;

type ViewClass = (new (buffer: ArrayBufferLike, byteOffset: number, length: number) => ArrayBufferView) & {
  readonly BYTES_PER_ELEMENT: number;
};

const VIEW_CLASSES = [
  ...[Uint8Array, Int8Array, Uint16Array, Int16Array, Uint32Array, Int32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array],
] as readonly ViewClass[];

const PADDING = new Uint8Array(8);

export class OversizedMessageError extends WeirError {
  constructor(bytes: number, limit: number) {
    super(`A message of ${bytes} bytes exceeds the limit of ${limit} between processes.`);
  }
}

/** The pieces of a frame, which refer to the message's arrays and do not copy them. */
export function encodeMessage(
  message: unknown,
  { maxBytes = MAX_FRAME_BYTES }: { maxBytes?: number } = {},
): Uint8Array[] {
  const writer = new MessageWriter();
  writer.writeHeader();
  writer.writeValue(message);
  const structure = writer.releaseBuffer();
  const bytes = aligned(structure.length) + writer.contentBytes;
  if (bytes > maxBytes) throw new OversizedMessageError(bytes, maxBytes);
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt32LE(structure.length, 0);
  header.writeUInt32LE(writer.contentBytes, 4);
  return [header, ...[structure, ...writer.contents].flatMap(padded)];
}

/** A copy whose arrays are in shared memory, so that handing it to threads copies nothing more. */
export function inSharedMemory<T>(value: T, maxBytes?: number): { copy: T; bytes: number } {
  const [header, ...pieces] = encodeMessage(value, { maxBytes });
  const { structureBytes, bodyBytes } = readHeader(header);
  const body = new Uint8Array(new SharedArrayBuffer(bodyBytes));
  let filled = 0;
  for (const piece of pieces) {
    body.set(piece, filled);
    filled += piece.length;
  }
  return { copy: decodeMessage(body, structureBytes) as T, bytes: bodyBytes };
}

/** Cuts a stream of bytes into messages. It throws on one that is malformed or too large, and is of no use after. */
export class MessageReader {
  private readonly header = new Uint8Array(HEADER_BYTES);
  private target: Uint8Array = this.header;
  private filled = 0;

  constructor(public maxBytes: number) {}

  *read(chunk: Uint8Array): Iterable<unknown> {
    for (let at = 0; at < chunk.length;) {
      const { target } = this;
      const count = Math.min(chunk.length - at, target.length - this.filled);
      target.set(chunk.subarray(at, at + count), this.filled);
      at += count;
      this.filled += count;
      if (this.filled < target.length) return;
      this.filled = 0;
      this.target = this.header;
      const { structureBytes, bodyBytes } = readHeader(this.header);
      if (target !== this.header) yield decodeMessage(target, structureBytes);
      else if (bodyBytes > this.maxBytes) throw new OversizedMessageError(bodyBytes, this.maxBytes);
      else if (bodyBytes > 0) this.target = new Uint8Array(Buffer.allocUnsafeSlow(bodyBytes).buffer);
    }
  }
}

function readHeader(header: Uint8Array): { structureBytes: number; bodyBytes: number } {
  const view = new DataView(header.buffer, header.byteOffset, HEADER_BYTES);
  const structureBytes = view.getUint32(0, true);
  return { structureBytes, bodyBytes: aligned(structureBytes) + view.getUint32(4, true) };
}

function decodeMessage(body: Uint8Array, structureBytes: number): unknown {
  const parser = new MessageParser(body, structureBytes);
  try {
    parser.readHeader();
    return parser.readValue();
  } catch {
    throw new WeirError(`A frame of ${body.length} bytes is malformed.`);
  }
}

class MessageWriter extends DefaultSerializer {
  readonly contents: Uint8Array[] = [];
  contentBytes = 0;

  _writeHostObject(view: ArrayBufferView): void {
    const type = VIEW_CLASSES.findIndex((viewClass) => view instanceof viewClass);
    if (type < 0) throw new WeirError(`A ${view.constructor.name} cannot be sent to another process.`);
    this.writeUint32(type);
    this.writeUint32(view.byteLength);
    this.contents.push(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    this.contentBytes += aligned(view.byteLength);
  }
}

class MessageParser extends DefaultDeserializer {
  private nextContent: number;

  constructor(
    private readonly body: Uint8Array,
    structureBytes: number,
  ) {
    super(body.subarray(0, structureBytes));
    this.nextContent = aligned(structureBytes);
  }

  _readHostObject(): ArrayBufferView {
    const viewClass = VIEW_CLASSES[this.readUint32()];
    const bytes = this.readUint32();
    const view = new viewClass(this.body.buffer, this.nextContent, bytes / viewClass.BYTES_PER_ELEMENT);
    this.nextContent += aligned(bytes);
    return view;
  }
}

function padded(piece: Uint8Array): Uint8Array[] {
  const missing = aligned(piece.length) - piece.length;
  return missing === 0 ? [piece] : [piece, PADDING.subarray(0, missing)];
}

function aligned(bytes: number): number {
  return Math.ceil(bytes / 8) * 8;
}
