import type { BytesColumn, Column, Validity } from "./batch.js";
import { BytesBuilder, ColumnBuilder } from "./builders.js";
import type { Value } from "./value.js";

/** A batch may have so many runs whatever its length, and then one for every few rows. */
const FREE_RUNS = 8;
const MIN_ROWS_PER_RUN = 16;

/**
 * Collects text that a function computes. Such text, like the day of each event, often stays the same for many rows, and
 * then becomes a dictionary with an entry for each run.
 */
export class RunTextBuilder extends ColumnBuilder {
  private readonly plain = new BytesBuilder();
  private texts: string[] = [];
  private starts: number[] = [];
  private last: string | null = null;
  private hasRuns = true;

  appendValue(value: Value): void {
    if (!this.hasRuns) this.plain.appendText(value as string);
    else if (value !== this.last) this.beginRun(value as string);
    this.length++;
  }

  appendBytes(source: Uint8Array, start: number, end: number): void {
    if (this.hasRuns) this.spellOut();
    this.plain.appendBytes(source, start, end);
    this.length++;
  }

  protected appendFiller(): void {
    this.appendValue(this.last ?? "");
  }

  protected takeColumn(validity: Validity): Column {
    if (this.hasRuns && this.length < MIN_ROWS_PER_RUN * (this.texts.length + FREE_RUNS)) this.spellOut();
    const column = this.hasRuns ? this.takeRuns(validity) : { ...this.plain.finish(), validity };
    [this.texts, this.starts, this.last, this.hasRuns] = [[], [], null, true];
    return column;
  }

  private takeRuns(validity: Validity): Column {
    const { texts, starts, plain } = this;
    const codes = new (texts.length <= 256 ? Uint8Array : Int32Array)(this.length);
    texts.forEach((text, run) => {
      plain.appendText(text);
      codes.fill(run, starts[run], starts[run + 1]);
    });
    return { encoding: "dictionary", validity, codes, dictionary: plain.finish() as BytesColumn };
  }

  private beginRun(text: string): void {
    if (this.texts.length > FREE_RUNS + this.length / MIN_ROWS_PER_RUN) {
      this.spellOut();
      return this.plain.appendText(text);
    }
    this.texts.push((this.last = text));
    this.starts.push(this.length);
  }

  private spellOut(): void {
    const { texts, starts, plain } = this;
    texts.forEach((text, run) => {
      while (plain.length < (starts[run + 1] ?? this.length)) plain.appendText(text);
    });
    [this.last, this.hasRuns] = [null, false];
  }
}
