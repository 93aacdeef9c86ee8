function delay<T>(delayMs: number, value?: T, { signal }: { signal?: AbortSignal } = {}): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) return reject(signal.reason);
    const abort = () => (clearTimeout(timer), reject(signal!.reason));
    const timer = setTimeout(() => (signal?.removeEventListener("abort", abort), resolve(value)), delayMs);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

export { delay as setTimeout };
