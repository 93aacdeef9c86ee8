import type { KafkaClient } from "../protocol/client.js";
import { LATEST, partitionId } from "../protocol/requests.js";
import { offsetsAt } from "../protocol/topics.js";
import type { Split } from "./plan-splits.js";

const REFRESH_MS = 1000;

/**
 * Counts a reader's unread records. A fetch tells where its partitions ended when it was answered, which for a reader
 * that is back-pressured may be minutes ago, so the brokers are also asked in between.
 */
export class LagWatch {
  private readonly partitions = new Map<string, { readonly position: Split; end: number }>();

  get records(): number | undefined {
    if (this.partitions.size === 0) return undefined;
    return [...this.partitions.values()].reduce(
      (sum, { position, end }) => sum + Math.max(0, Math.min(end, position.end ?? end) - position.offset),
      0,
    );
  }

  /** `lag` is as of the fetch. */
  reached(position: Split, lag = 0): void {
    const id = partitionId(position);
    const end = Math.max(this.partitions.get(id)?.end ?? 0, position.offset + lag);
    if (position.offset >= 0) this.partitions.set(id, { position, end });
  }

  /** Until the client is closed. Trouble with the brokers is left for the fetches to report. */
  async run(client: KafkaClient): Promise<void> {
    while (!client.signal.aborted) {
      try {
        await client.pause(REFRESH_MS);
        const positions = [...this.partitions.values()].map(({ position }) => position);
        for (const [id, end] of await offsetsAt(client, positions, LATEST)) this.partitions.get(id)!.end = end;
      } catch {
        // The last figure stands.
      }
    }
  }
}
