const specimens: object[] = [];

/**
 * Keeps one instance of a class that hot loops use. When the last instance is collected, as between two tasks, V8 drops
 * the class's layout and with it all optimised code that relied on it.
 */
export function keepWarm(...instances: readonly object[]): void {
  specimens.push(...instances);
}
