import type { Batch } from "../../data/batch.js";
import type { InputChannel } from "./channel.js";

/** All the pipelined channels into one task. */
export class InputGate {
  /** The next to be read comes first. */
  private readonly open: InputChannel[];

  /** With `inOrder`, each channel is read to its end before the next. Otherwise they take turns. */
  constructor(
    channels: readonly InputChannel[],
    private readonly inOrder: boolean,
  ) {
    this.open = [...channels];
  }

  get isEnded(): boolean {
    return this.open.length === 0;
  }

  poll(): Batch | undefined {
    for (let untried = this.open.length; untried > 0; untried--) {
      const channel = this.open[0];
      const batch = channel.poll();
      if (this.inOrder && !channel.isEnded) return batch;
      this.open.shift();
      if (!channel.isEnded) this.open.push(channel);
      if (batch !== undefined) return batch;
    }
    return undefined;
  }

  stop(): void {
    for (const channel of this.open.splice(0)) channel.stop();
  }
}
