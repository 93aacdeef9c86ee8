import type { Timer } from "../world/clock.js";
import { world } from "../world/world.js";

const START_OF_TIME_MS = Date.UTC(2026, 0, 1);

/** As in Node, a delay is a whole number of milliseconds, and at least one. */
const rounded = (delayMs = 1) => Math.max(1, Math.trunc(delayMs));

function after(action: () => void, delayMs?: number): Timer {
  return world.clock.after(rounded(delayMs), action);
}

function every(action: () => void, delayMs: number): Timer {
  const timer = after(() => (world.clock.repeat(timer, rounded(delayMs)), action()), delayMs);
  return timer;
}

function clear(timer: Timer | undefined) {
  if (timer) timer.isCancelled = true;
}

const soon = (action: () => void) => world.clock.after(0, action);
const settled = Promise.resolve();
/** Node's own keeps track of an asynchronous context, at several times the cost. */
const microtask = (action: () => void) => void settled.then(action);
const elapsedMs = () => world.clock.nowMs;
const timeOfDayMs = () => START_OF_TIME_MS + world.clock.nowMs;
const random = () => world.random();

export {
  after as setTimeout,
  clear as clearInterval,
  clear as clearTimeout,
  elapsedMs as "performance.now",
  every as setInterval,
  microtask as queueMicrotask,
  random as "Math.random",
  soon as setImmediate,
  timeOfDayMs as "Date.now",
};
