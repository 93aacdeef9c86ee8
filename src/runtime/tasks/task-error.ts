import { DataError, messageOf, SqlError, WeirError } from "../../common/errors.js";
import { HeapError, heapMessage } from "../../data/heap.js";
import { MemoryError } from "../../data/memory.js";
import { UnreadableResultError } from "../exchange/result-file.js";
import type { TaskError } from "./protocol.js";

export const SLOT_HEAP_ADVICE =
  "What fills a slot's heap is usually a JavaScript function, or one large group of an aggregate such as ARRAY_AGG.";

export const FULL_HEAP: TaskError = { kind: "heap", message: heapMessage("is full", SLOT_HEAP_ADVICE) };

export class InjectedFault extends WeirError {
  constructor() {
    super("A failure was injected by the chaos options.");
  }
}

/** Structured cloning would lose an error's class and position. */
export function describeError(error: unknown): TaskError {
  const text = { message: messageOf(error), stack: error instanceof Error ? error.stack : undefined };
  if (error instanceof SqlError) return { ...text, kind: "sql", position: error.position };
  if (error instanceof DataError) return { ...text, kind: "data", position: error.position };
  if (error instanceof MemoryError) return { ...text, kind: error instanceof HeapError ? "heap" : "memory" };
  if (error instanceof UnreadableResultError) return { ...text, kind: "result", path: error.path };
  return { ...text, kind: "task", injected: error instanceof InjectedFault };
}

export function reviveError(error: TaskError): Error {
  if (error.kind === "sql") return new SqlError(error.message, error.position);
  if (error.kind === "data") return new DataError(error.message, error.position);
  return Object.assign(new Error(error.message), { stack: error.stack });
}
