/** Distinct texts that are remembered. A stream may run for ever, and a text may hold a number. */
const KEPT_WARNINGS = 1000;

/** Listeners run outside the job's own steps, so that one that throws or cancels cannot leave a step half done. */
export function notify<T>(listener: ((value: T) => void) | undefined, value: T): void {
  if (listener !== undefined) queueMicrotask(() => listener(value));
}

/** Passes each text on once. */
export function withoutRepeats(listener: ((message: string) => void) | undefined): (message: string) => void {
  const heard = new Set<string>();
  return (message) => {
    if (heard.has(message)) return;
    if (heard.add(message).size > KEPT_WARNINGS) heard.delete(heard.values().next().value!);
    notify(listener, message);
  };
}
