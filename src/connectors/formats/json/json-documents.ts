import { DataError } from "../../../common/errors.js";
import { BACKSLASH, CLOSE_BRACE, CLOSE_BRACKET, COMMA, CR, LF } from "../text/characters.js";
import { OPEN_BRACE, OPEN_BRACKET, QUOTE, SPACE } from "../text/characters.js";
import type { ByteReader, TextSource } from "../text/text-source.js";

/** An array, or a first line that leaves its object open. */
const DOCUMENT_START = /^\s*(\[|\{([^\r\n]*[,[{])?[ \t]*[\r\n])/;

/**
 * Makes JSON lines of a file that is an array of objects, or whose objects are spread over lines. Any other file is
 * left as it is. No byte moves, so errors can still be located in the original.
 */
export async function asJsonLines(source: TextSource): Promise<TextSource> {
  const head = Buffer.allocUnsafe(1024);
  const length = await source.read(source.start, source.end)(head);
  if (!DOCUMENT_START.test(head.toString("latin1", 0, length))) return source;
  return {
    path: source.path,
    start: 0,
    end: Infinity,
    seekable: false,
    original: source,
    onWindows1252: source.onWindows1252,
    read: () => lineReader(source),
  };
}

function lineReader({ path, start, end, read }: TextSource): ByteReader {
  const readOriginal = read(start, end);
  const rewriter = new LineRewriter();
  return async (target) => {
    const length = await readOriginal(target);
    rewriter.rewrite(target.subarray(0, length));
    if (length < target.length && rewriter.betweenItems)
      throw new DataError(`${path} is cut short: its array is never closed.`);
    return length;
  };
}

class LineRewriter {
  private inArray = false;
  /** Within a record. */
  private depth = 0;
  private inString = false;
  private escaped = false;

  /** A record that is cut short is left for the decoder, which can say where. */
  get betweenItems(): boolean {
    return this.inArray && this.depth === 0;
  }

  rewrite(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (this.inString) {
        this.inString = this.escaped || byte !== QUOTE;
        this.escaped = !this.escaped && byte === BACKSLASH;
      } else if (byte === QUOTE) this.inString = true;
      else if (this.depth > 0) {
        if (byte === LF || byte === CR) bytes[at] = SPACE;
        else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.depth++;
        else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.depth--;
      } else if (this.inArray ? byte === COMMA || byte === CLOSE_BRACKET : byte === OPEN_BRACKET) {
        this.inArray = byte !== CLOSE_BRACKET;
        bytes[at] = LF;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.depth = 1;
    }
  }
}
