import { world } from "../world/world.js";

export { createHash, timingSafeEqual } from "node:crypto";

/** The job manager wants these only to be unique, and small numbers are easier to follow in a trace. */
export function randomBytes(length: number): Buffer {
  return Buffer.from(String(world.uniqueNumber()).padStart(2 * length, "0"), "hex");
}

export function randomUUID(): string {
  return `00000000-0000-4000-8000-${String(world.uniqueNumber()).padStart(12, "0")}`;
}
