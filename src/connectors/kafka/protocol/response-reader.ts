const SIZE_BYTES = 4;
const SCRATCH_BYTES = 64 * 1024;
/** A larger size is more likely the start of another protocol's answer, and is not believed before its bytes come. */
const MAX_ASSEMBLED_BYTES = 128 * 2 ** 20;

/**
 * A socket's `onread`. Once a response has told its size, the system writes the rest straight into one buffer, instead of
 * into many small ones that would have to be joined.
 */
export class ResponseReader {
  private readonly scratch = Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  private readonly size = Buffer.alloc(SIZE_BYTES);
  /** `size` until that is full, and then the whole response. */
  private response = this.size;
  private filled = 0;
  private assembles = true;

  /** `deliver` gets each response with its size or, from a size that is not believed on, the bytes as they come. */
  constructor(private readonly deliver: (bytes: Buffer) => void) {}

  /** Where the next read goes. */
  readonly buffer = (): Buffer => (this.response === this.size ? this.scratch : this.response.subarray(this.filled));

  readonly callback = (length: number, buffer: Uint8Array): boolean => {
    if (buffer === this.scratch) this.takeScratch(length);
    else this.advance(length);
    return true;
  };

  private takeScratch(length: number): void {
    let at = 0;
    while (at < length && this.assembles) {
      const copied = this.scratch.copy(this.response, this.filled, at, length);
      at += copied;
      this.advance(copied);
    }
    if (at < length) this.deliver(Buffer.from(this.scratch.subarray(at, length)));
  }

  private advance(length: number): void {
    const { response, size } = this;
    if ((this.filled += length) < response.length) return;
    if (response !== size) {
      [this.response, this.filled] = [size, 0];
      return this.deliver(response);
    }
    const bodyBytes = size.readUInt32BE();
    this.assembles = bodyBytes > 0 && bodyBytes <= MAX_ASSEMBLED_BYTES;
    if (!this.assembles) return this.deliver(size);
    this.response = Buffer.allocUnsafe(SIZE_BYTES + bodyBytes);
    size.copy(this.response);
  }
}
