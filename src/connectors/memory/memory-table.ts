import type { Lease } from "../../data/memory.js";
import type { SqlType } from "../../data/types.js";
import { statisticsOf } from "../columns/summary.js";
import type { TableStatistics } from "../connector.js";
import { type Contents, EMPTY } from "./contents.js";

/** What a connection holds for one in-memory table. */
export class MemoryTable {
  private current = EMPTY;
  private cachedStatistics: TableStatistics | undefined;
  private dropped = false;

  constructor(
    readonly types: readonly SqlType[],
    private readonly lease: Lease | undefined,
  ) {}

  get contents(): Contents {
    return this.current;
  }

  get statistics(): TableStatistics {
    const { chunks, summaries } = this.current;
    return (this.cachedStatistics ??= {
      rows: chunks.reduce((total, chunk) => total + chunk.length, 0),
      columns: this.types.map((type, index) => (chunks.length === 0 ? {} : statisticsOf(summaries[index], type))),
    });
  }

  replace(contents: Contents): void {
    if (this.dropped) return;
    this.current = contents;
    this.cachedStatistics = undefined;
    this.lease?.release();
    this.lease?.hold(contents.chunks.reduce((total, chunk) => total + chunk.byteLength, 0));
  }

  /** An INSERT that is still running then commits nothing. */
  drop(): void {
    this.replace(EMPTY);
    this.dropped = true;
  }
}
