import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives the components that show it. */
export class Store<T> {
  readonly listeners = new Set<(value: T) => void>();

  constructor(private current: T) {}

  get value(): T {
    return this.current;
  }

  set(value: T): void {
    this.current = value;
    for (const listener of this.listeners) listener(value);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [value, setValue] = useState(store.value);
  useLayoutEffect(() => {
    setValue(store.value);
    store.listeners.add(setValue);
    return () => void store.listeners.delete(setValue);
  }, [store]);
  return value;
}
