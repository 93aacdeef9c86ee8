import { required } from "../../common/assert.js";
import type { Batch } from "../../data/batch.js";
import { decodeFrame } from "../exchange/decode-frame.js";
import { checked, type Extent, extentsOf, type ResultFile, UnreadableResultError } from "../exchange/result-file.js";
import type { BlockingInput, ResultAnswer, ResultRead } from "./protocol.js";
import type { TaskControl } from "./task-control.js";

/** About how much is asked for at once. */
const READ_BYTES = 2 ** 20;
/** How many files are begun before their turn. Most hold little for one reader, so round trips are what they cost. */
const FILES_AHEAD = 4;

/** Reads results that other task managers hold, through this one's main thread. */
export class RemoteResults {
  private readonly waiting = new Map<number, (answer: ResultAnswer) => void>();
  private nextId = 0;

  constructor(private readonly ask: (id: number, read: ResultRead) => void) {}

  receive(id: number, answer: ResultAnswer): void {
    required(this.waiting, id)(answer);
    this.waiting.delete(id);
  }

  /** Begins to fetch the first files. Each call of `readNextFile` gives the wanted rows of one, in order. */
  open(
    files: readonly ResultFile[],
    wanted: BlockingInput,
    control: TaskControl,
  ): { readNextFile(): AsyncIterable<Batch> } {
    const begun = files.slice(0, FILES_AHEAD).map((file) => this.fetch(file, wanted, control));
    let next = FILES_AHEAD;
    return {
      readNextFile: () => {
        if (next < files.length) begun.push(this.fetch(files[next++], wanted, control));
        return begun.shift()!;
      },
    };
  }

  /** It stays one read ahead of its consumer. */
  private fetch(file: ResultFile, wanted: BlockingInput, control: TaskControl): AsyncIterable<Batch> {
    const parts = this.parts(file, wanted);
    const advance = (): Promise<IteratorResult<Uint8Array[], void>> => {
      const part = parts.next();
      // The task may end before it asks for this part.
      part.catch(() => undefined);
      return part;
    };
    let upcoming = advance();
    return (async function* () {
      for (;;) {
        const { done, value: frames } = await control.waitFor("input", upcoming);
        if (done) return;
        upcoming = advance();
        for (const frame of frames) yield decodeFrame(frame);
      }
    })();
  }

  private async *parts(file: ResultFile, wanted: BlockingInput): AsyncGenerator<Uint8Array[], void> {
    const [index] = await this.read(file, [file.index]);
    let extents: Extent[] = [];
    let bytes = 0;
    for (const extent of extentsOf(index, wanted)) {
      extents.push(extent);
      bytes += extent.length;
      if (bytes < READ_BYTES) continue;
      yield this.read(file, extents);
      [extents, bytes] = [[], 0];
    }
    if (extents.length > 0) yield this.read(file, extents);
  }

  private async read({ holder, path }: ResultFile, extents: readonly Extent[]): Promise<Uint8Array[]> {
    const answer = await new Promise<ResultAnswer>((resolve) => {
      this.waiting.set(this.nextId, resolve);
      this.ask(this.nextId++, { holder: holder!, path, extents });
    });
    if (typeof answer === "string") throw new UnreadableResultError(path, answer);
    return extents.map((extent, at) => checked(path, extent, answer[at]));
  }
}
