/** Node runs a timer at once if its delay does not fit 32 bits. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

export function startTimer(delayMs: number, action: () => void): NodeJS.Timeout {
  return setTimeout(action, Math.min(delayMs, MAX_TIMER_MS));
}
