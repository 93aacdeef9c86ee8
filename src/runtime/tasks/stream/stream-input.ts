import type { Batch } from "../../../data/batch.js";
import type { StreamVertex } from "../../../planner/stream-vertex.js";
import type { StreamEvent } from "../../exchange/channel.js";
import type { TaskEnvironment } from "../task-environment.js";
import type { StreamNotice } from "./stream-protocol.js";

export interface StreamTaskEnvironment extends TaskEnvironment<StreamVertex> {
  notify(notice: StreamNotice): void;
}

export type InputItem = { readonly kind: "batch"; readonly batch: Batch; readonly input: number } | StreamEvent;

/** A source, or channels, as one sequence. `END_OF_TIME` follows the last row, and barriers go on after it. */
export interface StreamInput {
  /** If there is nothing, the task is woken when there may be. */
  poll(): InputItem | undefined;
}
